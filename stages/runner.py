"""Run one stage, as `corvet stage NAME` does for DVC."""

import errno
import sqlite3
import sys
from importlib import import_module

from corvet.errors import CorvetError, TransientError
from corvet.study.failure import clear_failure, record_failure
from corvet.study.folder import Study
from corvet.study.locks import exclusive
from corvet.study.stamps import PREPARE, graph


def run_stage(study: Study, name: str) -> None:
    if name not in (names := [PREPARE, *graph(study)]):
        raise CorvetError(f"There is no stage {name!r}. The stages are: {', '.join(names)}.")
    with exclusive(study, "stage"):
        clear_failure(study)
        try:
            summary = import_module(f"corvet.stages.{name}").run(study)
        except KeyboardInterrupt:
            record_failure(study, name, "interrupted. `corvet run` goes on from there")
            raise
        except Exception as error:
            message = str(error) or type(error).__name__
            record_failure(study, name, message, transient=_is_transient(error))
            if isinstance(error, OSError | sqlite3.OperationalError):
                raise CorvetError(f"{name} failed: {error}. Mend that and run again.") from None
            raise
    # This reaches logs, so it never names a file of the inbox.
    if summary:
        sys.stderr.write(f"{name}: {summary}\n")


def _is_transient(error: Exception) -> bool:
    return (
        isinstance(error, TransientError | ConnectionError | TimeoutError)
        or getattr(error, "errno", None) == errno.ESTALE
        or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
    )
