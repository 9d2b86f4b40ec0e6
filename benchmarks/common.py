"""What the benchmarks share. They drive Corvet by its public commands, as a user would."""

import json
import os
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML

PEAK = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""
# For params.yaml, where a model is needed and its answers are not.
TINY = {"encoder": "mobilenetv3_small_050", "pretrained": False, "size": 64, "epochs": 0}
TINY |= {"min_steps": 30, "zoom": 0}


def data_folder() -> Path:
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("CORVET_BENCH_DATA", default))
    if not folder.is_dir():
        print("Skipped: no reference data. Set CORVET_BENCH_DATA.")
        sys.exit(0)
    return folder


def timed(*command: object, cwd: Path | None = None) -> tuple[float, str]:
    """Seconds taken, and standard output."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    start = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, done.stdout


def weighed(*command: object, cwd: Path | None = None) -> tuple[float, int]:
    """Seconds taken, and the megabytes of its largest process."""
    *_, seconds, peak = timed(sys.executable, "-c", PEAK, *command, cwd=cwd)[1].split()
    return float(seconds), int(peak)


def study_with_starter(study: Path, starter: Path | None) -> None:
    """At default settings, but with this starter. None is the one that comes with Corvet."""
    timed("corvet", "init", study)
    params = (yaml := YAML()).load(study / "params.yaml")
    params["starter"] = starter and str(starter.resolve())
    yaml.dump(params, study / "params.yaml")


def tiny_study(study: Path, *, min_labels: int = 20) -> Path:
    timed("corvet", "init", study)
    params = (yaml := YAML()).load(study / "params.yaml")
    for section in ("prelabel", "train", "prelabel_regions", "train_regions"):
        params[section].update(TINY, preset="masks" if "regions" in section else "heatmap")
    params["gate"]["min_labels"] = min_labels
    yaml.dump(params, study / "params.yaml")
    return study


@contextmanager
def listening(*arguments: object) -> Iterator[tuple[str, int]]:
    """The address that a command prints first, and its process id."""
    command = [Path(sys.executable).with_name("corvet"), *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1], server.pid
        finally:
            server.kill()


def predict(
    study: Path, images: Path, model: str, *more: object
) -> tuple[float, list[dict[str, Any]]]:
    command = "corvet", "-C", study, "predict", images, "--model", model, "--json", *more
    seconds, output = timed(*command)
    return seconds, [json.loads(line) for line in output.splitlines()]


def points_of(answer: dict[str, Any]) -> np.ndarray:
    return np.array(list(answer["points"].values()))
