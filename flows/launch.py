"""Find a Prefect server: that of the user's settings, the study's own, or a temporary one."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from corvet.errors import CorvetError
from corvet.flows.servers import enter, own_prefect, running_credentials
from corvet.study.folder import Study
from corvet.study.locks import is_running


def launch(study: Study) -> list[str]:
    """Run the pipeline now. Returns the stages that had work to do."""
    study.check()
    if is_running(study):
        raise CorvetError(f"Another run is at work in {study.root}. See `corvet status`.")
    with prefect_server(study):
        from corvet.flows.pipeline import pipeline

        return cast(list[str], pipeline(study.root))


@contextmanager
def prefect_server(study: Study, *, port: int | None = None, share: bool = True) -> Iterator[str]:
    """Yield a server's address. With a `port`, one started here has pages and a scheduler."""
    _configure(study)
    from prefect.context import SettingsContext, get_settings_context  # it reads them on import
    from prefect.settings import Settings, get_current_settings

    def settings_anew() -> SettingsContext:
        return SettingsContext(profile=get_settings_context().profile, settings=Settings())

    if address := get_current_settings().api.url:
        _check_reachable(address)
        yield address.removesuffix("/api")
    elif share and (credentials := running_credentials(study)) and credentials.address:
        enter(credentials)
        with settings_anew():
            yield credentials.address
    elif port is not None:
        with own_prefect(study, port) as credentials, settings_anew():
            _mark_database_complete(study)
            yield credentials.address
    else:
        _start_temporary_server()
        _mark_database_complete(study)
        yield ""


def _check_reachable(address: str) -> None:
    from prefect import get_client

    if error := get_client(sync_client=True).api_healthcheck():
        raise CorvetError(
            f"Prefect at {address} failed: {error}\nStart it, or unset PREFECT_API_URL."
        )


def _start_temporary_server() -> None:
    """Start it with Ctrl-C blocked. If it died before the flow, Prefect would wait for minutes."""
    from prefect import get_client

    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        get_client(sync_client=True)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


def _mark_database_complete(study: Study) -> None:
    (study.private / "prefect.made").touch()


def _configure(study: Study) -> None:
    # Prefect cannot open a database whose making was cut short.
    if not ((study.private / "prefect.made").exists() or running_credentials(study)):
        for path in list(study.private.glob("prefect.db*")):
            path.unlink()
    defaults = {
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120",
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{study.private}/prefect.db",
        # By default, any web page could call the server.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": "http://127.0.0.1",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # The stages report for themselves, and a closed gate deserves no traceback.
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)
