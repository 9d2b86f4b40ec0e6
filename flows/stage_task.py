"""One DVC stage as a Prefect task. DVC decides whether there is anything to do."""

import logging
import os
import subprocess
import sysconfig
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any

from dvc.exceptions import DvcException
from dvc.lock import LockError
from dvc.repo import Repo
from dvc.schema import COMPILED_LOCKFILE_SCHEMA
from dvc.utils import strictyaml
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State

from corvet.errors import CorvetError, TransientError
from corvet.study.failure import last_failure
from corvet.study.folder import Study
from corvet.study.stamps import PREPARE, graph
from corvet.util.files import write_atomically

MD5_DIGITS = 32


def _is_transient(task: object, run: object, state: State[Any]) -> bool:
    return isinstance(state.result(raise_on_failure=False), TransientError)


@task(
    task_run_name="{name}",
    cache_policy=NO_CACHE,
    persist_result=False,
    retry_condition_fn=_is_transient,
)
def stage(folder: Path, name: str) -> bool:
    """Run the stage if it is out of date, and return whether it ran."""
    return reproduce(folder, name, single_item=True)


def has_work(folder: Path) -> bool:
    """Check the whole graph at once, since DVC parses all its files for each question."""
    # A fault is met again by its stage, which explains it.
    with suppress(DvcException), _repo(folder) as repo, repo.lock:
        return any(node.changed() for node in repo.index.stages if node.addressing != PREPARE)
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
        failure = last_failure(Study(folder))
        if failure and (failure.stage == name or not single_item):
            # The stage has said why on standard error. That may name files, so Prefect is not told.
            kind = TransientError if failure.transient else CorvetError
            raise kind(f"The run stopped at {failure.stage}.") from None
        kind = TransientError if isinstance(error, LockError) else CorvetError
        raise kind(f"DVC could not run {name}: {error.__cause__ or error}") from None


def mend_lock(study: Study) -> None:
    """Put dvc.lock back as the last run found it, if it was cut short.

    DVC rewrites the file in place, so a kill or a full disk can leave only its start.
    """
    if not study.lock_file.exists() or _lock_is_usable(study):
        return
    if _git_lists_lock(study, "--unmerged"):
        return  # a merge conflict is the user's to settle
    if study.spare_lock.exists():
        write_atomically(study.lock_file, study.spare_lock.read_bytes())
    elif not _git_lists_lock(study, "--cached"):
        study.lock_file.unlink()  # the study's first run began without one


def _lock_is_usable(study: Study) -> bool:
    try:
        lock, _ = strictyaml.load(str(study.lock_file), schema=COMPILED_LOCKFILE_SCHEMA)
    except DvcException:  # it is empty, not UTF-8, not YAML, or against the schema
        return False
    # DVC's schema accepts a stage without outputs and a file without a hash. Corvet needs both.
    stages = lock.get("stages", {})
    outputs = [output for entry in stages.values() for output in entry.get("outs", [])]
    return (
        bool(stages)
        and all("outs" in stages[name] for name in (PREPARE, *graph(study)) if name in stages)
        and all(len(str(output.get("md5"))) >= MD5_DIGITS for output in outputs)
    )


def _git_lists_lock(study: Study, option: str) -> bool:
    command = ["git", "ls-files", option, "--", study.lock_file.name]
    return bool(subprocess.run(command, cwd=study.root, capture_output=True).stdout)


def _put_corvet_on_path() -> None:
    """Stages must run this installation's `corvet`, whether or not it is activated."""
    scripts = sysconfig.get_path("scripts")
    path = os.environ.get("PATH", "")
    if not path.startswith(scripts + os.pathsep):
        os.environ["PATH"] = scripts + os.pathsep + path
