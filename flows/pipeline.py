"""The flows. Each returns the stages that had work to do."""

from pathlib import Path
from typing import Any

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Cancelled

from corvet.flows import post_run
from corvet.flows.stage_task import has_work, mend_lock, stage
from corvet.study.folder import Study
from corvet.study.locks import BusyError, exclusive
from corvet.study.stamps import PREPARE


def _run(folder: Path, scheduled: bool, *names: str) -> list[str]:
    """Run stages. Only a scheduled run retries, since a person wants to hear of a fault at once."""
    settings = Study(folder).params.schedule
    task = stage
    if scheduled and settings.retries:
        waits = [settings.retry_seconds * 2**n for n in range(settings.retries)]
        task = stage.with_options(retries=settings.retries, retry_delay_seconds=waits)
    return [name for name in names if task(folder.resolve(), name)]


@flow(persist_result=False)
def curate(folder: Path, scheduled: bool = False) -> list[str]:
    """Take in new images and reads, and pre-label what is unread."""
    return _run(folder, scheduled, "ingest", "import_reviews", "prelabel")


@flow(persist_result=False)
def audit(folder: Path, scheduled: bool = False) -> list[str]:
    """Check that the readers agree. Fails if they do not."""
    return _run(folder, scheduled, "agreement", "gate")


@flow(persist_result=False)
def release(folder: Path, scheduled: bool = False) -> list[str]:
    """Train, evaluate and register a candidate."""
    return _run(folder, scheduled, "split", "train", "train_regions", "evaluate", "register")


@flow(name="corvet", persist_result=False)
def pipeline(folder: Path, scheduled: bool = False) -> list[str] | State[Any]:
    """The whole graph, as `dvc repro` runs it, and then a summary."""
    study = Study(folder)
    worked: list[str] = []
    try:
        with exclusive(study, "run"):
            mend_lock(study)
            _run(folder, scheduled, PREPARE)
            if has_work(study.root):
                for part in (curate, audit, release):
                    worked += part(folder, scheduled)
    except BusyError:
        if scheduled:
            return Cancelled(message="The run before it is still at work.")
        raise
    except Exception as error:
        post_run.conclude(folder, worked, post_run.shareable(error), scheduled=scheduled)
        raise
    post_run.conclude(folder, worked, "", scheduled=scheduled)
    return worked
