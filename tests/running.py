"""Drive a study by its commands and servers."""

import json
import os
import re
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from support import command, corvet

SECRET, NUMBER = "Rexwell", "90210-4477"


def stages_run(root, **options):
    lines = command("dvc", "repro", cwd=root, **options).stdout.splitlines()
    return [line.split("'")[1] for line in lines if line.startswith("Running stage")][1:]


def query(database, sql):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


def predictions(root, *arguments, **options):
    done = corvet(root, "predict", "--json", *arguments, **options)
    return [json.loads(line) for line in done.stdout.splitlines()]


@contextmanager
def server(program, *arguments, cwd, env=None):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    place = "--host", "127.0.0.1", "--port", port
    with started(program, *arguments, *place, cwd=cwd, env=env, output=subprocess.DEVNULL):
        until(listens)
        yield f"http://127.0.0.1:{port}"


@contextmanager
def started(program, *arguments, cwd=None, env=None, output=subprocess.PIPE):
    """A command that goes on until it is stopped."""
    scripts = Path(sys.executable).parent
    process = subprocess.Popen(
        [scripts / program, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"} | (env or {}),
        stdout=output,
        text=True,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, 9)
        process.wait()


def address(process):
    return re.search(r"http://[\d.]+:\d+", process.stdout.readline())[0]


def until(condition, seconds=300):
    for _ in range(seconds):
        if found := condition():
            return found
        time.sleep(1)
    raise AssertionError("it never happened")
