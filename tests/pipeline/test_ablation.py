"""The paper's model and its ablations, through real DVC experiments."""

import json
import os
import shlex
import signal
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest

from running import started, until
from support import command, corvet, film, mat, set_params, state

TINY = {"encoder": "pvt_v2_b0", "pretrained": False, "size": 64, "batch": 4, "epochs": 1}

EXPERIMENT = """
import pathlib, signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore it.
from corvet.flows.ablation import run_experiment
try:
    print(run_experiment(pathlib.Path.cwd(), "trial", {}))
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize(
    ("then", "outcome"), [("time.sleep(200)", "interrupted"), ("exit(130)", "False")]
)
def test_ctrl_c_is_told_from_a_stage_that_fails(bench, tmp_path, then, outcome):
    begun = tmp_path / "begun"
    stages = {name: {"cmd": "true"} for name in ("train", "train_regions", "evaluate")}
    # One process, since a shell may miss a signal that comes between two commands.
    program = f"import time; open({str(begun)!r}, 'w').close(); {then}"
    stages["prepare"] = {"cmd": shlex.join([sys.executable, "-c", program])}
    bench.study.graph_file.write_text(json.dumps({"stages": stages}))
    for key, value in (("user.name", "Test"), ("user.email", "test@localhost")):
        command("git", "config", key, value, cwd=bench.root)
    with started("python", "-c", EXPERIMENT, cwd=bench.root) as process:
        until(begun.exists)
        if outcome == "interrupted":
            os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=100)[0].strip() == outcome
    assert not list(bench.root.glob(".dvc/tmp/exps/standalone/*/dvc.yaml"))


@pytest.mark.slow
def test_ablations_print_as_one_table_and_leave_the_study_as_it_was(bench, raw):
    root = bench.root
    for n, vhs in enumerate(np.linspace(7.5, 11, 30)):
        film(raw / f"{n}.png", n)
        mat(raw / f"{n}.mat", vhs)
    bench.add(raw, split="train")
    set_params(root, train=TINY | {"preset": "rvt"})
    command("dvc", "repro", "train", cwd=root)
    nobody = {"HOME": str(raw), "XDG_CONFIG_HOME": str(raw)}  # git knows no author
    settings = (root / "params.yaml").read_text()
    table = (first := corvet(root, "ablate", "block", env=nobody)).stdout
    assert first.stderr.count("\ntrain: ") == 2  # the study's own RVT is not trained again
    again = corvet(root, "ablate", "block", "--json", "--out", raw / "models")
    results = json.loads(again.stdout)
    assert [result["title"] for result in results] == ["RVT", "Block 3 fused", "Block 4 fused"]
    assert "1 of 3" not in again.stderr
    listed = command("dvc", "exp", "list", "--name-only", cwd=root).stdout.split()
    assert sorted(listed) == sorted(result["experiment"] for result in results)
    for result in results:
        (line,) = [line for line in table.splitlines() if line.strip().startswith(result["title"])]
        assert f"{result['metrics']['val_benchmark_mae']:.3f}" in line
        model = raw / "models" / result["experiment"]
        corvet(root, "predict", raw / "0.png", "--model", model, "--scorer", raw / "entry.csv")
        assert (raw / "entry.csv").read_text().startswith("0.png,")
    assert len({result["metrics"]["val_benchmark_mae"] for result in results}) == 3
    assert (root / "params.yaml").read_text() == settings
    assert (bench.study.release.exists(), state(root)["state"]) == (False, "stale")
    with closing(sqlite3.connect(root / "mlflow.db")) as registry:
        runs = {name for (name,) in registry.execute("SELECT name FROM runs")}
        assert runs == {"training", *(result["experiment"] for result in results[1:])}
        assert not registry.execute("SELECT * FROM model_versions").fetchall()
