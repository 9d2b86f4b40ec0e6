"""Prefect's and MLflow's own servers, on loopback, for as long as a command lasts."""

import ctypes
import os
import secrets
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from corvet.errors import CorvetError
from corvet.study.folder import Study
from corvet.util.documents import Record

START_SECONDS = 180
PR_SET_PDEATHSIG = 1


class Credentials(Record):
    """The address and password of the study's Prefect server. Whoever has them can run code."""

    address: str = ""
    password: str = ""


@contextmanager
def running(study: Study, program: str, *arguments: str, port: int) -> Iterator[str]:
    """Run a server, and yield its address once it listens."""
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            port = probe.getsockname()[1]
    except OSError as error:
        raise CorvetError(f"Cannot use port {port}: {error.strerror}. Name another.") from None
    command = [str(Path(sysconfig.get_path("scripts")) / program), *arguments]
    log = study.private / f"{program}.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)],
            cwd=study.private,
            stdout=output,
            stderr=output,
            start_new_session=True,  # so that it outlasts the flows after a Ctrl-C
            preexec_fn=_end_with_parent if sys.platform == "linux" else None,
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise CorvetError(f"The {program} server did not start. See {log}.")
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(20)
        process.kill()


def _end_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def own_prefect(study: Study, port: int) -> Iterator[Credentials]:
    """Run the study's own Prefect server, and point Prefect's settings at it."""
    if running_credentials(study):
        raise CorvetError(
            "`corvet schedule` or `corvet ui` is at work in this study. Stop it first."
        )
    file = _credentials_file(study)
    password = Credentials.load(file).password or f"corvet:{secrets.token_urlsafe(18)}"
    Credentials(password=password).save(file)
    os.environ["PREFECT_SERVER_API_AUTH_STRING"] = password
    with _lock(study), running(study, "prefect", "server", "start", port=port) as address:
        credentials = Credentials(address=address, password=password)
        credentials.save(file)
        enter(credentials)
        yield credentials


def running_credentials(study: Study) -> Credentials | None:
    """Return the credentials of a server that another command runs for this study, if any."""
    with suppress(Timeout), _lock(study).acquire(timeout=0):
        return None
    return Credentials.load(_credentials_file(study))


def enter(credentials: Credentials) -> None:
    os.environ.update(
        PREFECT_API_URL=f"{credentials.address}/api", PREFECT_API_AUTH_STRING=credentials.password
    )


def _credentials_file(study: Study) -> Path:
    return study.private / "prefect.json"


def _lock(study: Study) -> FileLock:
    return FileLock(study.private / "prefect.lock")
