import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def serve(bench):
    """Starts `corvet review`, and gives the process and each person's link."""
    running = []

    def serve(*options, people=1, port=0):
        program = Path(sys.executable).with_name("corvet")
        arguments = [program, "-C", bench.root, "review", "--port", str(port), *options]
        running.append(process := subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True))
        lines = [process.stdout.readline().split() for _ in range(people)]
        return process, {line[0].rstrip(":"): line[-1] for line in lines}

    yield serve
    for process in running:
        process.kill()
        process.communicate()


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)
