"""Training images a second on a GPU, beside a plain fp32 loop. It needs no study."""

import argparse
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import torch
from torch.utils.data import DataLoader

from corvet.domain.recipe import from_preset
from corvet.synthetic.cohort import write_cohort
from corvet.training.data.samples import Samples, bend_for
from corvet.training.data.template import mean_shape
from corvet.training.hardware import make_fabric, tune_process
from corvet.training.job import Example
from corvet.training.loop import Part, Trainer
from corvet.training.train_heatmap import search_network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--steps", type=int, default=200, help="to warm up, and then to time")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        print("Skipped: no GPU.")
        sys.exit(0)
    settings = {"batch": options.batch, "device": options.device, "pretrained": False}
    recipe, steps = from_preset({"preset": "heatmap", **settings}), options.steps
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        dogs = write_cohort(scratch, count=32)
        examples = [Example(scratch / "images" / name, points) for name, points in dogs.items()]
        template = mean_shape(list(dogs.values()), recipe.size)
        samples = Samples(examples, template, size=recipe.size, bend=bend_for(len(dogs)), seed=0)
        part = Part("timed", samples, [], 2 * steps, steps, recipe.batch, recipe.learning_rate)
        loops = {
            "A plain fp32 loop": partial(plain_loop, workers=0),
            "The same with 4 loader processes": partial(plain_loop, workers=4),
            "Corvet's loop": our_loop,
        }
        for title, loop in loops.items():
            network = search_network(recipe, len(template))
            warm, done = loop(network, part, recipe, scratch)
            print(f"{title}: {steps * recipe.batch / (done - warm):.0f} images a second")


def plain_loop(network, part, recipe, scratch, *, workers: int) -> list[float]:
    """When each epoch ended."""
    optimiser, ends = torch.optim.AdamW(network.to(recipe.device).train().parameters()), []
    loader = DataLoader(
        part.samples, part.batch, sampler=range(part.steps * part.batch), num_workers=workers
    )
    for step, batch in enumerate(loader, 1):
        views, *targets = (one.to(recipe.device) for one in batch)
        loss = network.loss(network(views), *targets)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if step % part.epoch_steps == 0:
            loss.item()  # waits for the GPU
            ends.append(time.perf_counter())
    return ends


def our_loop(network, part, recipe, scratch) -> list[float]:
    fabric, ends = make_fabric(recipe), []
    tune_process(fabric)
    Trainer(fabric, recipe, scratch, "", lambda _: ends.append(time.perf_counter())).fit(
        network, part
    )
    return ends


if __name__ == "__main__":
    main()
