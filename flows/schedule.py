"""The pipeline as a Prefect deployment."""

from pathlib import Path
from typing import cast

from prefect import serve
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.types.entrypoint import EntrypointType
from pydantic import ValidationError

from corvet.errors import CorvetError
from corvet.flows.pipeline import pipeline


def timetable(cron: str, timezone: str) -> CronSchedule:
    try:
        return CronSchedule(cron=cron, timezone=timezone)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise CorvetError(f"{cause[:200]}. For two at night, give --cron '0 2 * * *'.") from None


def _deployment(name: str, folder: Path, when: CronSchedule, pool: str | None) -> RunnerDeployment:
    # Prefect's own limit on overlap stays taken for good if its server dies during a run.
    deployment = pipeline.to_deployment(
        name,
        schedules=[when],
        parameters={"folder": str(folder), "scheduled": True},
        work_pool_name=pool,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    return cast(RunnerDeployment, deployment)


def run_here(name: str, folder: Path, when: CronSchedule) -> None:
    """Serve the schedule until this process is stopped, which pauses the schedule."""
    serve(_deployment(name, folder, when, None), print_starting_message=False)


def hand_to_pool(name: str, folder: Path, when: CronSchedule, pool: str) -> None:
    try:
        _deployment(name, folder, when, pool).apply()
    except (ObjectNotFound, ValueError, RuntimeError) as error:
        raise CorvetError(
            f"Prefect refused the schedule: {error}\n"
            f"Make the pool with `prefect work-pool create --type process {pool}`."
        ) from None
