"""Corvet's model beside Li & Zhang's, trained for the same time and scored through `predict`."""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ceph_scores import MM_A_PIXEL, reference
from common import data_folder, points_of, predict
from stopwatch import summary, timed_training

from corvet.domain.protocol import Protocol
from corvet.domain.recipe import from_preset
from corvet.io.protocols.load import load_protocol
from corvet.synthetic.cohort import write_cohort
from corvet.training.job import Example


class Task(NamedTuple):
    protocol: Protocol
    examples: list[Example]
    images: Path
    truth: dict[str, np.ndarray]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=["ceph", "synthetic"])
    parser.add_argument("--seconds", type=float, default=1200, help="of training, for each model")
    parser.add_argument("--scratch-pvt", action="store_true", help="train RVT from random weights")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, seconds = Path(name), options.seconds
        task = ceph() if options.data == "ceph" else synthetic(scratch)

        def score(title: str, settings: dict, limit: float = np.inf) -> None:
            spent = timed_training(*task[:2], settings, folder := scratch / title, limit)
            print(f"{title}: {summary(spent)}, {errors(task, folder)}", flush=True)

        rvt = {"preset": "rvt", "pretrained": not options.scratch_pvt}
        score("RVT" + " from random weights" * options.scratch_pvt, rvt, seconds)
        score("ResNet50", {"preset": "resnet50"}, seconds)
        trial = timed_training(*task[:2], ours(12, zoom=1), scratch / "trial")
        search, zoom = (np.median(trial[part]) for part in ("search", "zoom"))
        ratio = from_preset({"preset": "heatmap"}).zoom
        score("Corvet", ours(seconds / (search + ratio * zoom), zoom=ratio), seconds)
        score(
            "Corvet, a tenth of the time and no zoom",
            ours(seconds / 10 / search, zoom=0),
            seconds / 10,
        )


def ours(steps: float, *, zoom: float) -> dict:
    return {"preset": "heatmap", "epochs": 0, "min_steps": int(0.97 * steps), "zoom": float(zoom)}


def errors(task: Task, folder: Path) -> str:
    """Of every image, refused or not."""
    protocol, answers = task.protocol, predict(folder, task.images, str(folder))[1]
    pairs = [(points_of(answer), task.truth[Path(answer["file"]).name]) for answer in answers]
    pixels = np.array([np.linalg.norm(found - true, axis=1) for found, true in pairs])
    if protocol.name == "ceph":
        return (
            f"MRE {pixels.mean() * MM_A_PIXEL:.2f} mm, SDR {np.mean(pixels * MM_A_PIXEL <= 2):.1%}"
        )
    vertebrae = pixels / [[protocol.unit(true)] for _, true in pairs]
    vhs = [protocol.measure(found)["vhs"] - protocol.measure(true)["vhs"] for found, true in pairs]
    return f"{vertebrae.mean():.3f} vertebrae a point, VHS off by {np.abs(vhs).mean():.3f}"


def ceph() -> Task:
    folder, protocol = data_folder() / "ceph", load_protocol("ceph")
    taught, truth = (
        reference(folder / part, list(protocol.landmarks)) for part in ("train", "test1")
    )
    examples = [Example(folder / "train" / "images" / name, one) for name, one in taught.items()]
    return Task(protocol, examples, folder / "test1" / "images", truth)


def synthetic(scratch: Path) -> Task:
    taught = write_cohort(scratch / "train", count=150, seed=11)
    examples = [Example(scratch / "train" / "images" / name, one) for name, one in taught.items()]
    truth = write_cohort(scratch / "test", count=100, seed=12)
    return Task(load_protocol("vhs"), examples, scratch / "test" / "images", truth)


if __name__ == "__main__":
    main()
