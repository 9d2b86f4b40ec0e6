"""Train through Corvet's loop for a given time, which the product itself never does."""

import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np

from corvet.domain.protocol import Protocol
from corvet.domain.recipe import from_preset
from corvet.training.job import Example, Job
from corvet.training.loop import Trainer
from corvet.training.train import train


def timed_training(
    protocol: Protocol, examples: list[Example], settings: dict, folder: Path, limit: float = np.inf
) -> dict[str, list]:
    """The seconds of each step of each part. No step starts after `limit` seconds of them."""
    spent: dict[str, list] = {}
    batches = Trainer._batches

    def until_the_limit(trainer: Trainer, part, progress) -> Iterator:
        mine, last = spent.setdefault(part.name, []), time.perf_counter()
        for batch in batches(trainer, part, progress):
            yield batch
            mine.append(-last + (last := time.perf_counter()))
            if sum(map(sum, spent.values())) > limit:
                return

    job = Job(
        recipe=from_preset(settings),
        protocol=protocol,
        examples=examples,
        synthetic=protocol.name == "vhs",
        folder=folder,
        checkpoints=folder.with_name("checkpoints"),
        fingerprint=folder.name,
    )
    with patch.object(Trainer, "_batches", until_the_limit):
        train(job)
    return spent


def summary(spent: dict[str, list]) -> str:
    return f"{sum(map(len, spent.values()))} steps in {sum(map(sum, spent.values())):.0f} s"
