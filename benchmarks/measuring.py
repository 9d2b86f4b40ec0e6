"""Milliseconds to measure a film, decoding included, beside RVT in eager torch at 512 pixels."""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from corvet.domain.recipe import from_preset
from corvet.inference.batch import find_images, measure_file
from corvet.inference.model import Model
from corvet.training.export import Answering
from corvet.training.papers.regression import RegressionNetwork
from corvet.util.parallel import in_parallel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("images", type=Path)
    options = parser.parse_args()
    model, files = Model(options.model), find_images([options.images])[:40]

    ours = partial(measure_file, model)
    threaded = partial(measure_file, Model(options.model, threads=os.process_cpu_count() or 1))
    print(f"On {os.process_cpu_count()} cores: one film at a time, and a folder")
    print(f"Corvet: {alone(threaded, files):.0f}, {together(ours, files):.0f}")
    for title, block in (("all four blocks", 4), ("cut after the second block", 2)):
        rvt = eager_rvt(model, block)
        torch.set_num_threads(os.process_cpu_count() or 1)
        one = alone(rvt, files[:12])
        torch.set_num_threads(1)
        print(f"RVT, {title}: {one:.0f}, {min(one, together(rvt, files[:12])):.0f}")


def eager_rvt(model: Model, block: int) -> Callable[[Path], object]:
    """Its weights do not change its speed."""
    recipe = from_preset({"preset": "rvt", "pretrained": False, "fusion": block})
    network = Answering(
        RegressionNetwork(recipe, model.protocol, np.array(model.parts[0].card.template))
    )

    def measure(file: Path) -> object:
        image = Image.open(file).convert("L").resize((recipe.size, recipe.size))
        return network.look(np.array(image, np.float32)[None, None])

    return measure


def alone(work: Callable[[Path], object], files: list[Path]) -> float:
    return _pace(lambda: list(map(work, files)), work, files)


def together(work: Callable[[Path], object], files: list[Path]) -> float:
    return _pace(lambda: list(in_parallel(work, files)), work, files)


def _pace(run: Callable[[], object], work: Callable[[Path], object], files: list[Path]) -> float:
    work(files[0])
    start = time.perf_counter()
    run()
    return 1000 * (time.perf_counter() - start) / len(files)


if __name__ == "__main__":
    main()
