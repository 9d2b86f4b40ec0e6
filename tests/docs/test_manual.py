"""The manual says what the product does."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import click
import pytest

from corvet.cli.main import main
from corvet.util.documents import read_yaml
from running import address, started
from support import LENIENT, ROUGH, UNTRAINED, command, corvet, dicom, set_params

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.S)
    lines = (shlex.split(line, comments=True) for block in blocks for line in block.splitlines())
    return [words for words in lines if words]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_and_option_exists(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
        ]
    for words in (one[1:] for one in commands(page) if one[0] == "corvet"):
        name, *arguments = words[2:] if words[0] == "-C" else words
        known = {option for one in main.commands[name].params for option in one.opts}
        assert {word for word in arguments if word.startswith("--")} <= known


def test_the_reference_has_every_command_option_and_setting():
    reference = (ROOT / "docs" / "commands.md").read_text()
    for name, one in main.commands.items():
        rows = [row for row in reference.splitlines() if re.match(rf"\| `{name}\b", row)]
        options = [p.opts[0] for p in one.params if isinstance(p, click.Option)]
        assert one.hidden or [option for option in options if option not in rows[0]] == [], name
    settings = "".join(
        (ROOT / "docs" / name).read_text() for name in ("settings.md", "training.md")
    )
    for section, keys in read_yaml(ROOT / "params.yaml").items():
        for key in keys if isinstance(keys, dict) else [section]:
            assert re.search(rf"`({section}\.)?{key}`", settings), f"{section}.{key}"


def follow(page, folder, *, after=lambda words: None):
    """Run a page's commands in turn. A server must answer, and is then stopped."""
    bare = os.pathsep.join(p for p in os.environ["PATH"].split(os.pathsep) if ".venv" not in p)
    # `make test` would otherwise start this test again.
    env = os.environ | {"PATH": bare, "PYTEST_ADDOPTS": "tests/util/test_parallel.py"}
    env |= {
        f"GIT_{who}_{what}": "a" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    state = []
    for words in commands(page):
        script = " && ".join([*state, shlex.join(words)])
        if {"review", "serve"} & set(words):
            with started("/bin/bash", "-c", f"{script} --port 0", cwd=folder, env=env) as process:
                link = address(process)
                assert b"<html" in urllib.request.urlopen(link).read()
        else:
            done = subprocess.run(
                ["bash", "-c", script], cwd=folder, env=env, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
        state += [shlex.join(words)] * (words[0] in ("source", "cd"))
        after(words)


@pytest.mark.slow
def test_the_readme_and_then_the_tutorial_run_as_written(tmp_path):
    from corvet.synthetic.dog import draw_dog

    if not (Path(sys.prefix) / "installed").exists():
        pytest.skip("it borrows the environment that `make install` makes")
    # A checkout that has been installed already.
    for name in ("Makefile", ".python-version", "pyproject.toml", "constraints.txt"):
        os.utime(shutil.copy(ROOT / name, tmp_path), (0, 0))
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    study, drawn = tmp_path / "study", tmp_path / "demo" / "synthetic"
    (tmp_path / "films").symlink_to(drawn / "images")
    dicom(tmp_path / "film.dcm", draw_dog(998).pixels)
    dicom(tmp_path / "new.dcm", draw_dog(999).pixels)

    def as_people_would(words):
        if "init" in words:
            # The demo has just trained with its own settings. The next two studies copy these.
            assert "champion" in corvet(tmp_path / "demo", "status").stdout
            quick = {"prelabel": UNTRAINED, "train": ROUGH, "promote": LENIENT}
            set_params(tmp_path / "demo", **quick)
            shutil.copy(tmp_path / "demo" / "params.yaml", study)
        if "review" in words:
            corvet(study, "add", drawn / "first.csv", drawn / "reviews.csv")
            (tmp_path / "ratings.csv").write_text("image,Ann,Bob\n1,9,9.2\n2,10,10.1\n3,11,11.4\n")
            shutil.copy(drawn / "echo.csv", tmp_path)

    follow(ROOT / "README.md", tmp_path, after=as_people_would)
    assert "Starter model" in (tmp_path / "measured" / "pages" / "film.page.html").read_text()
    assert (tmp_path / "results" / "pages" / "new.page.html").exists()
    shutil.rmtree(tmp_path / "measured")
    follow(ROOT / "docs" / "tutorial.md", tmp_path)
    assert len(list((tmp_path / "measured" / "pages").iterdir())) == 4
    assert "champion" in command("corvet", "-C", tmp_path / "practice", "status").stdout
