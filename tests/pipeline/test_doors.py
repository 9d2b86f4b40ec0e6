"""The Python API, the light install, completion and Ray."""

import json
import re
import sys
from pathlib import Path

import pytest

from corvet.api import Study
from running import SECRET, predictions
from support import command, film

ROOT = Path(__file__).parents[2]
HEAVY = "torch timm prefect dvc mlflow scipy pandas sklearn matplotlib filelock rapidocr openpyxl"


def test_the_manuals_python_example_runs(released, home, tmp_path):
    (example, *_) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S
    )
    (tmp_path / "study").symlink_to(released)
    (tmp_path / "films").mkdir()
    (dog := tmp_path / "films" / "a.png").symlink_to(
        home / SECRET / "images" / "synthetic-0001.png"
    )
    said = command(sys.executable, "-c", example, cwd=tmp_path).stdout
    assert str(predictions(released, dog, "--model", "candidate")[0]["indices"]) in said


@pytest.mark.slow
def test_a_study_is_run_from_python(tmp_path):
    study = Study.init(tmp_path / "study")
    study.add(film(tmp_path / "a.png", 0), split="test")
    assert (study.status().state, study.run().splits) == ("stale", {"test": 1})


def test_measuring_needs_none_of_the_extra(released, home, tmp_path):
    light = f"import sys; sys.modules.update(dict.fromkeys({HEAVY.split()}))"
    light += "; import corvet.cli.__main__"
    dog, model = home / SECRET / "images" / "synthetic-0001.png", released / "models" / "release"
    done = command(sys.executable, "-c", light, "predict", dog, "--model", model, "--out", tmp_path)
    assert "VHS" in done.stdout
    done = command(sys.executable, "-c", light, "-C", released, "run", check=False)
    assert "extra [study]" in done.stderr


def test_the_shell_completes_a_command():
    asked = {"_CORVET_COMPLETE": "bash_complete", "COMP_WORDS": "corvet ro", "COMP_CWORD": "1"}
    assert command("corvet", env=asked).stdout.split() == ["plain,roc", "plain,rollback"]


ON_RAY = """
import os, subprocess, sys, threading, time
import corvet, psutil, ray

address = ray.init(num_cpus=2, include_dashboard=False).address_info["gcs_address"]
killed = []

def kill_a_worker():
    while not killed:
        for one in psutil.Process().children(recursive=True):
            try:
                if one.cmdline()[0].startswith("ray::_batch"):
                    one.kill()
                    return killed.append(one.pid)
            except (psutil.Error, IndexError):
                pass
        time.sleep(0.02)

for arguments in (["stage", "ingest"], ["predict", sys.argv[2], "--json", "--model", sys.argv[3]]):
    (killer := threading.Thread(target=kill_a_worker, daemon=True)).start()
    env = os.environ | {"CORVET_RAY_ADDRESS": address}
    subprocess.run(["corvet", "-C", sys.argv[1], *arguments], env=env, check=True)
    assert killed.pop()
"""


@pytest.mark.slow
def test_ray_gives_the_same_answers_though_a_worker_is_killed(bench, released, home):
    # Ray listens on every interface, so it is given a network with only loopback.
    alone = "unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"
    if command(*alone, "true", check=False).returncode:
        pytest.skip("cannot make a network namespace")
    films, model = home / SECRET / "images", released / "models" / "release"
    command("corvet", "-C", bench.add(films).root, "stage", "prepare")
    done = command(*alone, sys.executable, "-c", ON_RAY, bench.root, films, model)
    found = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    assert found == predictions(released, films, "--model", model)
    stored = [
        sorted(p.name for p in (one / "data" / "images").iterdir())
        for one in (bench.root, released)
    ]
    assert stored[0] == stored[1]
