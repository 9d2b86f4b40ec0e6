"""`make` finds the right Python, on a PATH that the test lays out."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
VERSION = (ROOT / ".python-version").read_text().strip()
RIGHT = Path(sys.executable).resolve()
# This Python, made to report another version.
WRONG = f'exec "{RIGHT}" -c "import sys; sys.version_info = (3, 11, 0); $2"'


def script(path, line):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


@pytest.fixture
def checkout(tmp_path):
    """Its `python3`, and the environment that is installed in it, are of the wrong version."""
    for name in ("Makefile", ".python-version", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    script(tmp_path / "bin" / "python3", WRONG)
    for name in ("cat", "make", "rm", "touch", "true"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    script(tmp_path / ".venv" / "bin" / "python", WRONG)
    (tmp_path / ".venv" / "installed").touch()
    return tmp_path


def install(checkout, *settings):
    """All but the download of the libraries."""
    return subprocess.run(
        ["make", "install", "INSTALL=touch downloaded; true", *settings],
        cwd=checkout,
        env={"PATH": str(checkout / "bin"), "HOME": os.environ.get("HOME", "")},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("way", ["by name", "through uv", "as a setting"])
def test_an_environment_of_another_version_is_replaced_once(checkout, way):
    if way == "by name":
        (checkout / "bin" / f"python{VERSION}").symlink_to(RIGHT)
    if way == "through uv":
        script(checkout / "bin" / "uv", f'echo "{RIGHT}"')
    done = install(checkout, *([f"PYTHON={RIGHT}"] if way == "as a setting" else []))
    assert done.returncode == 0, done.stderr
    assert (checkout / ".venv" / "bin" / "python").resolve() == RIGHT
    (checkout / "downloaded").unlink()
    assert (install(checkout).returncode, (checkout / "downloaded").exists()) == (0, False)


def test_with_no_such_python_it_says_so_and_removes_nothing(checkout):
    done = install(checkout)
    sentence, _makes_own_line = done.stderr.splitlines()
    assert (done.returncode, sentence.split(",")[0]) == (2, f"Corvet needs Python {VERSION}")
    assert (checkout / ".venv" / "installed").exists()


def test_every_tool_is_told_the_same_version():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert settings["project"]["requires-python"].startswith(f">={VERSION},")
    assert settings["tool"]["mypy"]["python_version"] == VERSION
    assert settings["tool"]["ruff"]["target-version"] == f"py{VERSION.replace('.', '')}"
