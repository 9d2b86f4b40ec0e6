"""The one training loop."""

import ctypes
import math
import os
import platform
from collections.abc import Iterator

import torch
from torch.utils.data import DataLoader

from corvet.errors import CorvetError
from corvet.learn.checkpoint import Checkpoint, Stateful
from corvet.learn.network import HeatmapNetwork
from corvet.learn.recipe import Recipe
from corvet.learn.samples import Sample, Samples

WARM_UP = 0.05  # share of the steps
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from malloc.h


def choose_device(wanted: str) -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise CorvetError("params.yaml asks for `device: cuda` and there is no GPU. Use `auto`.")
    return torch.device("cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu")


def fit(
    network: HeatmapNetwork, samples: Samples, recipe: Recipe, checkpoint: Checkpoint
) -> Iterator[float]:
    """Train in place, yielding each step's loss."""
    steps = recipe.steps(len(samples.examples))
    device = choose_device(recipe.device)
    _keep_freed_memory()
    on_gpu = device.type == "cuda"
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(
        network.parameters(), lr=recipe.learning_rate, weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _pace(step / steps))
    parts: list[Stateful] = [network, optimiser, schedule]
    losses = checkpoint.restore(parts)
    yield from losses
    halved = on_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
    for batch in _batches(samples, recipe.batch, range(len(losses), steps), on_gpu=on_gpu):
        with torch.autocast(device.type, torch.bfloat16, enabled=halved):
            loss = network.loss(*(part.to(device, non_blocking=True) for part in batch))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if not math.isfinite(value := loss.item()):
            raise CorvetError("Training diverged. Lower `learning_rate` in params.yaml.")
        losses.append(value)
        checkpoint.save_if_due(parts, losses)
        yield value
    network.cpu().eval()


def _batches(samples: Samples, size: int, steps: range, *, on_gpu: bool) -> DataLoader[Sample]:
    return DataLoader(
        samples,
        batch_size=size,
        sampler=range(steps.start * size, steps.stop * size),
        # On a CPU, workers would only take cores from the network.
        num_workers=min(8, os.cpu_count() or 1) if on_gpu else 0,
        pin_memory=on_gpu,
        generator=torch.Generator(),  # or starting it would draw from the network's own stream
    )


def _keep_freed_memory() -> None:
    """glibc returns each large tensor to the system and faults it in again: a third of a step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def _pace(done: float) -> float:
    return min(0.02 + done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)
