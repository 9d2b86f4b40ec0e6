"""Kill a study in every stage, or fill its disk, and compare its end with an unbroken twin's."""

import argparse
import json
import os
import random
import re
import shutil
import signal
import subprocess
import sysconfig
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from common import timed, tiny_study
from intervals import read_cohort
from ruamel.yaml import YAML

ENVIRONMENT = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=5, help="in each stage")
    parser.add_argument("--disk", type=Path, help="an empty file system of 300 MB or so, to fill")
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as name:
        fresh = make_study(Path(name))
        seconds = watch(unbroken := shutil.copytree(fresh, Path(name) / "unbroken"))
        kills = kill_in_each(
            killed := shutil.copytree(fresh, Path(name) / "k"), seconds, options.kills
        )
        print(f"{kills.total()} kills {dict(kills)}: {verdict(killed, unbroken)}", flush=True)
        if options.disk:
            stops = fill(starved := shutil.copytree(fresh, options.disk / "study"))
            print(f"the disk filled in {stops}: {verdict(starved, unbroken)}")


def make_study(scratch: Path) -> Path:
    read_cohort(films := scratch / "films", 24, seed=1)
    for n in (1, 2):  # so that there is something to pre-label
        (films / "masks" / "t4" / f"synthetic-{n:04d}.png").unlink()
    study = tiny_study(scratch / "fresh", min_labels=10)
    timed("corvet", "-C", study, "add", films / "images", films / "masks", films / "reads.csv")
    return study


def repro(study: Path) -> subprocess.Popen:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(
        ["dvc", "repro"], cwd=study, env=ENVIRONMENT, start_new_session=True, **pipes
    )


def begun(line: str) -> str | None:
    return found[1] if (found := re.match(r"Running stage '(\w+)'", line)) else None


def watch(study: Path) -> dict[str, float]:
    """Each stage's seconds, with DVC's work after it."""
    with repro(study) as run:
        starts = {stage: time.monotonic() for line in run.stdout if (stage := begun(line))}
    ends = [*list(starts.values())[1:], time.monotonic()]
    return {stage: end - start for (stage, start), end in zip(starts.items(), ends, strict=True)}


def kill_in_each(study: Path, seconds: dict[str, float], each: int) -> Counter[str]:
    """A stage's kills come ever later in it, or it would be done before the last."""
    moments = {
        s: sorted(random.uniform(0, 0.95 * t) for _ in range(each)) for s, t in seconds.items()
    }
    kills = Counter[str]()
    while True:
        with repro(study) as run:
            said = []
            for line in run.stdout:
                said.append(line)
                if moments.get(stage := begun(line)):
                    time.sleep(moments[stage].pop(0))
                    kills[stage] += run.poll() is None
                    with suppress(ProcessLookupError):
                        os.killpg(run.pid, signal.SIGKILL)
                    break
            else:
                print("".join(said[-5:]) * bool(run.wait()), end="")
                return kills


def fill(study: Path) -> list[str]:
    """Each run has a little more room than the last."""
    ballast, stops, room = study.with_name("ballast"), [], 50_000
    while True:
        with ballast.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, max(1, shutil.disk_usage(study).free - room))
        with repro(study) as run:
            stages = [stage for line in run.stdout if (stage := begun(line))]
        ballast.unlink()
        if not run.returncode or len(stops) == 20:
            return stops
        stops.append(stages[-1] if stages else "DVC's start")
        room = round(room * 1.7)


def verdict(study: Path, unbroken: Path) -> str:
    timed("corvet", "-C", study, "run")
    # It holds a hash of every output: the reads, the weights and the figures.
    locks = [YAML(typ="safe").load(one / "dvc.lock") for one in (study, unbroken)]
    versions = json.loads(timed("corvet", "-C", study, "models", "--json")[1])["versions"]
    differing = [
        name for name, one in locks[1]["stages"].items() if locks[0]["stages"][name] != one
    ]
    return f"stages that differ: {differing or 'none'}; {len(versions)} version registered"


if __name__ == "__main__":
    main()
