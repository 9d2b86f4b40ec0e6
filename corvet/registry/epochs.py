"""Each epoch's losses in MLflow, while training goes on."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from corvet.domain.recipe import Recipe
from corvet.registry.client import connect, experiment
from corvet.study.folder import Study
from corvet.training.history import Epoch

TRAINING_TAG = "training"


def log_epochs(client: MlflowClient, run: str, epochs: Iterable[Epoch], prefix: str = "") -> None:
    now = round(time.time() * 1000)
    metrics = [
        Metric(f"{prefix}{epoch.part}/{name}", value, now, epoch.step)
        for epoch in epochs
        for name, value in (("loss", epoch.loss), ("validation_loss", epoch.validation_loss))
        if value is not None
    ]
    client.log_batch(run, metrics)


@dataclass
class LiveRun:
    """Logs epochs until MLflow fails. That must not stop training; registration logs all again."""

    root: Path
    run: str | None = None
    failed: bool = False

    def __call__(self, epoch: Epoch) -> None:
        self.attempt(lambda client: log_epochs(client, str(self.run), [epoch]))

    def attempt(self, work: Callable[[MlflowClient], object]) -> None:
        if self.failed:
            return
        try:
            with connect(Study(self.root)) as client:
                work(client)
        except Exception as error:  # its databases and clients share no base class
            self.failed = True
            sys.stderr.write(f"Training goes on without live metrics. {error}\n")


@contextmanager
def live_run(study: Study, recipe: Recipe, fingerprint: str) -> Iterator[LiveRun]:
    """Open an MLflow run for a training. A resumed training goes on in the same run."""
    # A DVC experiment works in a copy of the study that is then thrown away.
    trial = os.environ.get("DVC_EXP_NAME")
    live = LiveRun(Path(os.environ.get("DVC_ROOT", study.root)) if trial else study.root)

    def start(client: MlflowClient) -> None:
        place = experiment(Study(live.root), client)
        query = f"tags.{TRAINING_TAG} = '{fingerprint}' and status != 'FINISHED'"
        runs = client.search_runs([place], query) or [
            client.create_run(place, tags={TRAINING_TAG: fingerprint}, run_name=trial or "training")
        ]
        live.run = runs[0].info.run_id
        client.update_run(live.run, "RUNNING")
        settings = recipe.model_dump().items()
        client.log_batch(live.run, params=[Param(f"train.{k}", str(v)) for k, v in settings])

    live.attempt(start)
    status = "FAILED"
    try:
        yield live
        status = "FINISHED"
    finally:
        live.attempt(lambda client: client.set_terminated(str(live.run), status))
