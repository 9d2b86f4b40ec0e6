"""The flows. Each returns the stages that had work to do."""

from pathlib import Path

from prefect import flow

from corvet.flows.stage_task import stage
from corvet.study.folder import Study
from corvet.study.locks import exclusive
from corvet.study.stamps import PREPARE


def _run(folder: Path, *names: str) -> list[str]:
    return [name for name in names if stage(folder.resolve(), name) and name != PREPARE]


@flow(persist_result=False)
def curate(folder: Path) -> list[str]:
    """Take in new images and reads, and pre-label what is unread."""
    return _run(folder, PREPARE, "ingest", "import_reviews", "prelabel")


@flow(persist_result=False)
def audit(folder: Path) -> list[str]:
    """Check that the readers agree. Fails if they do not."""
    return _run(folder, "agreement", "gate")


@flow(persist_result=False)
def release(folder: Path) -> list[str]:
    """Train, evaluate and register a candidate."""
    return _run(folder, "split", "train", "train_regions", "evaluate", "register")


@flow(name="corvet", persist_result=False)
def pipeline(folder: Path) -> list[str]:
    """The whole graph, as `dvc repro` runs it."""
    with exclusive(Study(folder), "run"):
        return [*curate(folder), *audit(folder), *release(folder)]
