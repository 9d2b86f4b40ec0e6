"""One DVC stage as a Prefect task. DVC decides whether there is anything to do."""

import logging
import os
import sysconfig
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any

from dvc.exceptions import DvcException
from dvc.lock import LockError
from dvc.repo import Repo
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State

from corvet.errors import CorvetError, TransientError
from corvet.study.failure import last_failure
from corvet.study.folder import Study
from corvet.study.stamps import PREPARE
from corvet.util.files import write_atomically


def _may_pass(task: object, run: object, state: State[Any]) -> bool:
    return isinstance(state.result(raise_on_failure=False), TransientError)


@task(
    task_run_name="{name}",
    cache_policy=NO_CACHE,
    persist_result=False,
    retry_condition_fn=_may_pass,
)
def stage(folder: Path, name: str) -> bool:
    """Whether the stage was out of date, and so ran."""
    return reproduce(folder, name, single_item=True)


def has_work(folder: Path) -> bool:
    """One question for the whole graph, as DVC parses all its files for each."""
    # A fault is met again by its stage, which explains it.
    with suppress(DvcException), _repo(folder) as repo, repo.lock:
        return any(one.changed() for one in repo.index.stages if one.addressing != PREPARE)
    return True


@contextmanager
def _repo(folder: Path) -> Iterator[Repo]:
    logging.getLogger("dvc").setLevel(logging.ERROR)
    # Parts of DVC resolve paths from the working directory, whatever the repository's root.
    with chdir(folder), Repo(str(folder)) as repo:
        yield repo


def reproduce(folder: Path, name: str, *, single_item: bool) -> bool:
    _put_corvet_on_path()
    try:
        with _repo(folder) as repo:
            return bool(repo.reproduce(name, single_item=single_item))
    except DvcException as error:
        if (failure := last_failure(Study(folder))) and (failure.stage == name or not single_item):
            # It has said why on standard error. That may name files, so Prefect is not told.
            kind = TransientError if failure.passing else CorvetError
            raise kind(f"The run stopped at {failure.stage}.") from None
        kind = TransientError if isinstance(error, LockError) else CorvetError
        raise kind(f"DVC could not run {name}: {error.__cause__ or error}") from None


def mend_lock(study: Study) -> None:
    """DVC rewrites dvc.lock in place, so a kill or a full disk can leave only its start."""
    if study.lock_file.exists() and study.spare_lock.exists():
        content = study.lock_file.read_bytes()
        # Writes and disks work in blocks, and a whole file ends its last line.
        if len(content) % 512 == 0 and not content.endswith(b"\n"):
            write_atomically(study.lock_file, study.spare_lock.read_bytes())


def _put_corvet_on_path() -> None:
    """Stages must run this installation's `corvet`, whether or not it is activated."""
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", "")
    if not path.startswith(scripts + os.pathsep):
        os.environ["PATH"] = scripts + os.pathsep + path
