"""Allow one run at a time. The system drops these locks when their holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, get_args

from filelock import FileLock, Timeout

from corvet.errors import CorvetError
from corvet.study.folder import Study

# A stage has its own lock, since it can outlive the run that started it, or have none.
Holder = Literal["run", "stage"]


class BusyError(CorvetError):
    """Another run holds the study."""


@contextmanager
def exclusive(study: Study, holder: Holder) -> Iterator[None]:
    lock = _lock(study, holder)
    try:
        lock.acquire(timeout=1)  # `is_running` holds it for an instant
    except Timeout:
        raise BusyError(
            f"Another run is at work in {study.root}. Follow it with `corvet status`."
        ) from None
    try:
        yield
    finally:
        lock.release()


def is_running(study: Study) -> bool:
    try:
        for holder in get_args(Holder):
            with _lock(study, holder).acquire(timeout=0.1):
                pass
    except Timeout:
        return True
    return False


def _lock(study: Study, holder: Holder) -> FileLock:
    return FileLock(study.private / f"{holder}.lock")
