"""Studies that stop short of a model, run by the real commands."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from corvet.synthetic.dog import draw_dog
from support import (
    UNTRAINED,
    command,
    corvet,
    film,
    mat,
    points_with,
    reads_table,
    set_params,
    state,
)


@pytest.fixture
def root(tmp_path):
    command("corvet", "init", tmp_path / "a study")
    return tmp_path / "a study"


@pytest.mark.slow
def test_from_the_starters_prelabels_to_the_studys_own(root, raw):
    raw.mkdir()
    dogs = [draw_dog(seed) for seed in range(3)]
    for n, dog in enumerate(dogs):
        Image.fromarray(dog.pixels).save(raw / f"{n}.png")
    assert state(root)["state"] == "empty"
    corvet(root, "add", raw, "--split", "train")
    assert "To make the first read" in command("dvc", "repro", cwd=root).stderr
    assert state(root)["state"] == "awaiting_review"
    assert [row["label"] for row in state(root)["catalogue"]] == ["pre-labelled"] * 3
    assert json.loads((root / "reports" / "metrics.json").read_text()) == {"skipped": True}
    assert (
        "no pre-labeller" in corvet(root, "predict", raw, "--model", "prelabel", check=False).stderr
    )

    corvet(root, "add", reads_table(raw / "first.csv", [("0.png", "ana", dogs[0].points)]))
    command("dvc", "repro", "prelabel", cwd=root)
    proposed = json.loads((root / "data" / "prelabels.json").read_text())["kinds"]["points"]
    assert state(root)["labelled"] == 1
    for row, dog in zip(state(root)["catalogue"][1:], dogs[1:], strict=True):
        points = np.array(list(proposed["images"][row["image"]]["points"].values()))
        vertebra = np.linalg.norm(dog.points[5] - dog.points[4]) / 6
        assert np.median(np.linalg.norm(points - dog.points, axis=1)) < 0.3 * vertebra
        assert proposed["images"][row["image"]]["notice"] == ""  # the study's own model made it


def test_readers_who_disagree_train_nothing_and_are_told_why(root, raw):
    values = np.linspace(8, 11, 24)
    for n in range(24):
        film(raw / f"{n}.png", n)
    reads = [
        (f"{n}.png", reader, points_with(vhs + bias))
        for n, vhs in enumerate(values)
        for reader, bias in (("ana", 0), ("bo", 0.8))
    ]
    reads_table(raw / "reads.csv", reads)
    set_params(root, prelabel=UNTRAINED)
    corvet(root, "add", raw, "--split", "train")
    done = corvet(root, "run", check=False)
    why = "bo reads VHS 0.800 higher than ana on 24 images"
    assert (done.returncode, why in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert command("dvc", "repro", cwd=root, check=False).returncode != 0
    found = state(root)
    assert (found["state"], why in " ".join(found["next"])) == ("agreement_failed", True)
    assert not (root / "models" / "trained").exists()
    audited = json.loads(corvet(root, "agreement", "--json").stdout)["indices"]["vhs"]
    assert (audited["n"], audited["icc"]["ICC(C,1)"]["icc"]) == (24, pytest.approx(1))


@pytest.mark.slow
def test_ctrl_c_ends_a_run_and_its_server(root, raw):
    film(raw / "a.png", 0)
    set_params(root, prelabel=UNTRAINED | {"min_steps": 10**6})
    corvet(root, "add", mat(raw / "a.mat", 10).parent, "--split", "train")
    program = Path(sys.executable).with_name("corvet")
    run = subprocess.Popen(
        [program, "-C", root, "run"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell has its background jobs ignore it.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        next(line for line in run.stderr if line.startswith("import_reviews"))
        while not (root / "models" / "prelabel").exists() and run.poll() is None:
            time.sleep(0.2)
        assert state(root)["state"] == "running"
        os.killpg(run.pid, signal.SIGINT)
        run.communicate(timeout=120)  # the server holds the pipe open for as long as it lives
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
    assert (run.returncode, "interrupted" in state(root)["next"][0]) == (1, True)


def test_real_dogs_get_their_published_vhs_and_prelabels(root, shared):
    set_params(root, prelabel=UNTRAINED)
    corvet(root, "add", shared / "dogheart", shared / "dogs", "--split", "train")
    assert "State: awaiting review" in corvet(root, "run").stdout
    rows = {Path(row["file"]).stem: row for row in state(root)["catalogue"]}
    published = re.findall(r"(\d{4}) = (\d+\.\d{4})", (shared / "README.md").read_text())
    assert len(published) == 3
    for name, vhs in published:
        assert rows[name]["indices"]["vhs"] == pytest.approx(float(vhs), abs=5e-5)
    assert [rows[name]["label"] for name in ("1691", "1693", "95")] == ["pre-labelled"] * 3
