"""Run the pipeline on the Prefect server of the user's settings, or on a temporary local one."""

import os
import signal

from corvet.errors import CorvetError
from corvet.study.folder import Study
from corvet.study.locks import is_running


def launch(study: Study) -> list[str]:
    """Returns the stages that had work to do."""
    study.check()
    if is_running(study):
        raise CorvetError(f"Another run is at work in {study.root}. See `corvet status`.")
    _configure(study)

    from prefect.settings import get_current_settings  # Prefect reads its settings on import

    from corvet.flows.pipeline import pipeline

    if not (address := get_current_settings().api.url):
        _start_temporary_server()
    try:
        return pipeline(study.root)
    except RuntimeError as error:
        if address:
            raise CorvetError(
                f"Prefect at {address} failed: {error}\nStart it, or unset PREFECT_API_URL."
            ) from None
        raise


def _start_temporary_server() -> None:
    """It inherits a blocked Ctrl-C. If it died before the flow, Prefect would wait for minutes."""
    from prefect import get_client

    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        get_client(sync_client=True)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


def _configure(study: Study) -> None:
    defaults = {
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120",
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{study.private}/prefect.db",
        # By default, any web page could call the temporary server.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": "http://127.0.0.1",
        # The stages report for themselves, and a closed gate deserves no traceback.
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)
