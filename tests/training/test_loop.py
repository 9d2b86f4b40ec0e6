import os
import pickle
import signal
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from onnx import load, numpy_helper

from corvet.errors import CorvetError
from corvet.training import checkpoint, loop
from corvet.training.history import History
from corvet.training.job import Example
from corvet.training.networks.heatmap import HeatmapNetwork
from corvet.training.networks.pyramid import PyramidNetwork
from corvet.training.train import FAILURE_FILES, NO_MEMORY, train
from support import job_in

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")

# Runs a pickled job, saving at every step. It kills itself after the epoch that is named, or
# raises the error that is named.
PROGRAM = """
import dataclasses, os, pickle, signal, sys
from torch import OutOfMemoryError
from corvet.errors import CorvetError, TransientError
from corvet.training import checkpoint
from corvet.training import loop
from corvet.training.networks.pyramid import PyramidNetwork
from corvet.training.train import train

checkpoint.EVERY_SECONDS = 0

def watch(epoch):
    if sys.argv[2:3] == ["raise"]:
        raise eval(sys.argv[3])("Mend this.\\nAnd this.")
    print(epoch.part, epoch.step, flush=True)
    if [epoch.part, str(epoch.step)] == sys.argv[2:]:
        os.killpg(0, signal.SIGKILL)

if __name__ == "__main__":
    try:
        train(dataclasses.replace(pickle.loads(open(sys.argv[1], "rb").read()), on_epoch=watch))
    except CorvetError as error:
        print(error)
        sys.exit(4 if isinstance(error, TransientError) else 3)
"""

# No batch statistics and no dropout, so that splitting a batch must change nothing.
PLAIN = {"encoder": "pvt_v2_b0", "min_steps": 4, "learning_rate": 1e-4}


def start(job, *killed_at, **env):
    home = job.folder.parent
    home.mkdir(exist_ok=True)
    (home / "job").write_bytes(pickle.dumps(job))
    (home / "program.py").write_text(PROGRAM)
    return subprocess.Popen(
        [sys.executable, home / "program.py", home / "job", *killed_at],
        env=os.environ | env,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def finish(process):
    try:
        epochs = process.communicate(timeout=240)[0].splitlines()
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    return process.returncode, epochs


def files(job):
    return {path.name: path.read_bytes() for path in job.folder.iterdir()}


def history(job):
    return History.load(job.folder / "history.json").epochs


def weights(job):
    arrays = load(job.folder / "model.onnx").graph.initializer
    return np.concatenate(
        [numpy_helper.to_array(array).ravel() for array in arrays if "head" in array.name]
    )


def test_training_that_is_killed_ends_as_an_unbroken_run(examples, tmp_path):
    extra = {"unread": [examples[8].image], "validation": examples[9:10]}
    whole, broken = (
        job_in(tmp_path / name, examples[:8], extra=extra, self_training=1, min_steps=8, zoom=0.5)
        for name in ("whole", "broken")
    )
    unbroken = start(whole)
    assert finish(start(broken, "self_training_1", "2"))[0] == -signal.SIGKILL
    redone = ["self_training_1 2", "self_training_1 4", "zoom 2", "zoom 4"]
    assert finish(start(broken)) == (0, redone)
    assert finish(unbroken)[0] == 0
    assert (files(broken), broken.checkpoints.exists()) == (files(whole), False)


@pytest.mark.parametrize(("fingerprint", "steps_redone"), [("same", 2), ("other", 6)])
def test_only_a_checkpoint_of_the_same_training_is_taken_up(
    examples, tmp_path, monkeypatch, fingerprint, steps_redone
):
    calls, loss = [], HeatmapNetwork.loss

    def failing_once(*arguments):
        calls.append(None)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(checkpoint, "EVERY_SECONDS", 0)
    monkeypatch.setattr(HeatmapNetwork, "loss", failing_once)
    with pytest.raises(KeyboardInterrupt):
        train(job_in(tmp_path, examples[:1], zoom=0))
    train(job_in(tmp_path, examples[:1], zoom=0, fingerprint=fingerprint))
    assert len(calls) - 5 == steps_redone


@pytest.fixture(scope="module")
def alone(examples, tmp_path_factory):
    train(job := job_in(tmp_path_factory.mktemp("alone"), examples[:4], "rvt", **PLAIN))
    return job


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_two_processes_learn_what_one_does_even_when_killed(alone, tmp_path, device):
    if device == "cuda" and torch.cuda.device_count() < 2:
        pytest.skip("one GPU")
    settings = PLAIN | {"processes": 2, "device": device, "precision": "full"}
    job = job_in(tmp_path, alone.examples, "rvt", **settings)
    assert finish(start(job, "regression", "3"))[0] == -signal.SIGKILL
    assert finish(start(job)) == (0, ["regression 3", "regression 4"])
    assert weights(job) == pytest.approx(weights(alone), abs=2e-5)
    assert history(job)[0].loss != history(alone)[0].loss  # the first process saw half a batch


@pytest.mark.slow
def test_two_machines_each_end_with_the_model(examples, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    unread = {"unread": [examples[5].image]}
    settings = {"machines": 2, "min_steps": 2, "zoom": 1, "self_training": 1}
    jobs = [job_in(tmp_path / name, examples[:4], extra=unread, **settings) for name in "ab"]
    running = [start(job, NODE_RANK=str(rank), **meeting) for rank, job in enumerate(jobs)]
    assert [finish(process)[0] for process in running] == [0, 0]
    assert files(jobs[0]) == files(jobs[1])


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        ("OutOfMemoryError", (3, [NO_MEMORY])),
        ("TransientError", (4, ["Mend this.", "And this."])),
        pytest.param("CorvetError", (3, ["Mend this.", "And this."]), marks=pytest.mark.slow),
        pytest.param("KeyError", (1, []), marks=pytest.mark.slow),
    ],
)
def test_a_workers_message_reaches_the_parent(examples, tmp_path, error, outcome):
    job = job_in(tmp_path, examples[:1], processes=2, zoom=0)
    job.checkpoints.mkdir()
    for name in FAILURE_FILES.values():
        (job.checkpoints / name).write_text("From an earlier run.")
    assert finish(start(job, "raise", error)) == outcome


def test_loader_processes_change_nothing(alone, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "loader_processes", lambda fabric, recipe: 2)
    train(job := job_in(tmp_path, alone.examples, "rvt", **PLAIN))
    assert files(job) == files(alone)


def test_early_stopping_keeps_the_best_epoch(alone, tmp_path):
    # The same film with its points elsewhere: learning the one unlearns the other.
    first, others = alone.examples[0], alone.examples[1:]
    contrary = Example(
        first.image, 2 * np.mean([other.points for other in others], 0) - first.points
    )
    settings = PLAIN | {"min_steps": 200, "patience": 3, "loss": "mse"}
    job = job_in(
        tmp_path / "a", alone.examples, "rvt", extra={"validation": [contrary]}, **settings
    )
    train(job)
    best = min(history(job), key=lambda epoch: epoch.validation_loss).step
    assert history(job)[-1].step == best + 3 < 200
    short = job_in(tmp_path / "b", alone.examples, "rvt", **settings | {"min_steps": best})
    train(short)
    assert files(short)["model.onnx"] == files(job)["model.onnx"]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_mixed_precision_leaves_the_targets_exact(examples, tmp_path, monkeypatch, device):
    seen, forward, loss = set(), PyramidNetwork.forward, HeatmapNetwork.loss

    def watched_forward(network, views):
        seen.add(("autocast", torch.is_autocast_enabled(device)))
        return forward(network, views)

    def watched_loss(network, outputs, *targets):
        seen.add((outputs[0].dtype, targets[0].dtype))
        return loss(network, outputs, *targets)

    monkeypatch.setattr(PyramidNetwork, "forward", watched_forward)
    monkeypatch.setattr(HeatmapNetwork, "loss", watched_loss)
    train(job_in(tmp_path, examples[:1], precision="mixed", device=device, min_steps=2, zoom=0))
    assert seen == {("autocast", True), ("autocast", False), (torch.float32, torch.float32)}


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_the_loss_falls(examples, tmp_path, device):
    train(job := job_in(tmp_path, examples[:1], device=device, min_steps=40, zoom=0.4))
    for part in ("search", "zoom"):
        losses = [epoch.loss for epoch in history(job) if epoch.part == part]
        assert np.mean(losses[-4:]) < np.mean(losses[:4]) - 0.2


def test_divergence_is_named(alone, tmp_path):
    reckless = alone.recipe.model_copy(update={"learning_rate": 1e30})
    with pytest.raises(CorvetError, match="Lower `learning_rate`"):
        train(replace(alone, recipe=reckless, folder=tmp_path / "m", checkpoints=tmp_path / "c"))
