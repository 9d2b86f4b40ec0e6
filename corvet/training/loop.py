"""The one training loop."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.fabric import Fabric
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, default_collate

from corvet.domain.recipe import Recipe
from corvet.errors import CorvetError
from corvet.training.checkpoint import Checkpoint
from corvet.training.hardware import loader_processes
from corvet.training.history import Epoch
from corvet.training.learner import Learner
from corvet.util.progress import track

WARM_UP = 0.05  # share of the steps
PLATEAU_EPOCHS, PLATEAU_FACTOR, LOWEST_RATE = 15, 0.1, 1e-6  # Jeong & Sung's

Sample = tuple[np.ndarray, ...]  # a view, then the targets of the network's loss


@dataclass(frozen=True)
class Part:
    """One schedule of training. Sample n must depend on n alone, whichever process draws it."""

    name: str
    samples: Dataset[Sample]
    validation: list[Sample]
    steps: int
    epoch_steps: int
    batch: int
    learning_rate: float


@dataclass
class Progress:
    """What resuming needs, besides the weights and the optimiser."""

    step: int = 0
    losses: list[Tensor] = field(default_factory=list)  # of the epoch under way
    epochs: list[dict[str, Any]] = field(default_factory=list)
    shortfalls: list[float] = field(default_factory=list)  # of each epoch, on validation
    best: dict[str, Tensor] | None = None  # the weights at the lowest of them
    stopped: bool = False


@dataclass
class Trainer:
    fabric: Fabric
    recipe: Recipe
    checkpoints: Path
    fingerprint: str
    on_epoch: Callable[[Epoch], None] | None = None
    epochs: list[Epoch] = field(default_factory=list)

    def fit(self, network: Learner, part: Part) -> None:
        """Train in place. Every process ends with the same weights, in evaluation mode."""
        network.to(memory_format=torch.channels_last).train()
        model = self.fabric.setup_module(network)
        optimiser: Any = self.fabric.setup_optimizers(
            torch.optim.AdamW(
                [weights for weights in network.parameters() if weights.requires_grad],
                weight_decay=self.recipe.weight_decay,
                fused=True,
            )
        )
        stateful = (network, optimiser, self.fabric.strategy.precision)
        checkpoint = Checkpoint(self.checkpoints / f"{part.name}.pt", self.fingerprint)
        progress = self._restore(checkpoint, stateful)
        for views, *targets in self._batches(part, progress):
            # Seeded by the step, so that dropout goes on after a restart as it would have.
            seeds = np.random.SeedSequence(
                [self.recipe.seed, progress.step, self.fabric.global_rank]
            )
            torch.manual_seed(int(seeds.generate_state(1)[0]))
            optimiser.param_groups[0]["lr"] = self._rate(part, progress)
            loss = network.loss(model(views), *targets)
            self.fabric.backward(loss)
            optimiser.step()
            optimiser.zero_grad()
            progress.step += 1
            progress.losses.append(loss.detach())  # reading it now would make the GPU wait
            finished = progress.step == part.steps
            if finished or progress.step % part.epoch_steps == 0:
                self._end_epoch(network, part, progress)
            if self.fabric.is_global_zero and (finished or progress.stopped or checkpoint.due):
                states = [component.state_dict() for component in stateful]
                checkpoint.save({"states": states, "progress": vars(progress)})
            if progress.stopped:
                break
        # A cosine that has run its course ends at its best, whatever a few validation images say.
        use_best = progress.stopped or self.recipe.schedule == "plateau"
        kept = progress.best if use_best and progress.best else network.state_dict()
        # Each process has kept its own batch statistics.
        network.load_state_dict(self.fabric.broadcast({k: v.cpu() for k, v in kept.items()}))
        network.eval()
        self.epochs += [Epoch(**epoch) for epoch in progress.epochs]

    def _restore(self, checkpoint: Checkpoint, stateful: tuple[Any, ...]) -> Progress:
        saved = self.fabric.broadcast(checkpoint.load() if self.fabric.is_global_zero else None)
        if saved is None:
            return Progress()
        for component, state in zip(stateful, saved["states"], strict=True):
            component.load_state_dict(state)
        return Progress(**self.fabric.to_device(saved["progress"]))

    def _batches(self, part: Part, progress: Progress) -> Iterator[list[Tensor]]:
        """The processes take turns at the samples, so a step sees the same ones on any number."""
        fabric = self.fabric
        last = progress.step if progress.stopped else part.steps
        numbers = range(progress.step * part.batch, last * part.batch)
        workers = loader_processes(fabric, self.recipe) if numbers else 0
        loader = DataLoader(
            part.samples,
            batch_size=part.batch // fabric.world_size,
            sampler=numbers[fabric.global_rank :: fabric.world_size],
            num_workers=workers,
            # Forked, they share the decoded films. Spawned, each would get a copy.
            multiprocessing_context="fork" if workers else None,
            pin_memory=fabric.device.type == "cuda",
        )
        batches = map(self._on_device, loader)
        if not fabric.is_global_zero:
            return batches

        def latest() -> str:
            return Epoch(**progress.epochs[-1]).summary if progress.epochs else ""

        title = f"Training ({part.name})"
        return track(batches, title, total=part.steps, done=progress.step, note=latest)

    def _on_device(self, batch: list[Tensor]) -> list[Tensor]:
        return [tensor.to(self.fabric.device, non_blocking=True) for tensor in batch]

    def _rate(self, part: Part, progress: Progress) -> float:
        if self.recipe.schedule == "constant":
            return part.learning_rate
        if self.recipe.schedule == "plateau":
            losses = [epoch["validation_loss"] for epoch in progress.epochs if part.validation]
            return max(LOWEST_RATE, part.learning_rate * PLATEAU_FACTOR ** plateaus(losses))
        done = progress.step / part.steps
        return part.learning_rate * min(0.02 + done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)

    def _end_epoch(self, network: Learner, part: Part, progress: Progress) -> None:
        first = self.fabric.is_global_zero
        trained = torch.stack(progress.losses).mean().item()
        # All processes use the first one's figures, so that they stop together.
        checked = self._validate(network, part) if first and part.validation else (None, None)
        *losses, shortfall = self.fabric.broadcast((trained, *checked))
        if not all(math.isfinite(loss) for loss in losses if loss is not None):
            raise CorvetError("Training diverged. Lower `learning_rate` in params.yaml.")
        epoch = Epoch(part=part.name, step=progress.step, loss=losses[0], validation_loss=losses[1])
        progress.losses = []
        progress.epochs.append(epoch.model_dump())
        if first and self.on_epoch:
            self.on_epoch(epoch)
        if self.recipe.patience and shortfall is not None:
            checks = progress.shortfalls
            checks.append(shortfall)
            waited = len(checks) - 1 - checks.index(min(checks))
            if not waited:
                progress.best = copy.deepcopy(network.state_dict())
            progress.stopped = waited >= self.recipe.patience

    @torch.no_grad()
    def _validate(self, network: Learner, part: Part) -> tuple[float, float]:
        """The mean loss and shortfall."""
        network.eval()
        totals = np.zeros(2)
        for start in range(0, len(part.validation), part.batch):
            batch = default_collate(part.validation[start : start + part.batch])
            views, *targets = self._on_device(batch)
            outputs = network(views)
            measures = network.loss, network.shortfall
            totals += [measure(outputs, *targets).item() * len(views) for measure in measures]
        network.train()
        loss, shortfall = (totals / len(part.validation)).tolist()
        return loss, shortfall


def plateaus(losses: list[float]) -> int:
    """How often the loss has gone PLATEAU_EPOCHS without a new low."""
    count, waited, lowest = 0, 0, math.inf
    for loss in losses:
        waited = 0 if loss < lowest else waited + 1
        lowest = min(lowest, loss)
        if waited == PLATEAU_EPOCHS:
            count += 1
            waited = 0
    return count
