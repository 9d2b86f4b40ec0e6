"""One DVC stage as a Prefect task. DVC decides whether there is anything to do."""

import logging
from contextlib import chdir
from pathlib import Path

from dvc.exceptions import DvcException
from dvc.repo import Repo
from prefect import task
from prefect.cache_policies import NO_CACHE

from corvet.errors import CorvetError
from corvet.study.failure import last_failure
from corvet.study.folder import Study


@task(task_run_name="{name}", cache_policy=NO_CACHE, persist_result=False)
def stage(folder: Path, name: str) -> bool:
    """Whether the stage was out of date, and so ran."""
    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        # Parts of DVC resolve paths from the working directory, whatever the repository's root.
        with chdir(folder), Repo(str(folder)) as repo:
            return bool(repo.reproduce(name, single_item=True))
    except DvcException as error:
        if (failure := last_failure(Study(folder))) and failure.stage == name:
            # It has said why on standard error. That may name files, so Prefect is not told.
            raise CorvetError(f"The run stopped at {name}.") from None
        raise CorvetError(f"DVC could not run {name}: {error.__cause__ or error}") from None
