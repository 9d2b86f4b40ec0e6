"""What the training loop and the export need of a network."""

from abc import ABC, abstractmethod

from torch import Tensor, nn


class Network(nn.Module, ABC):
    """`forward` takes views (batch, 1, size, size) of grey values from 0 to 255.

    Only `forward` runs in mixed precision. Targets stay out of it, as 16 bits would move them.
    """

    answers: tuple[str, ...] = ("points", "confidence")

    @abstractmethod
    def answer(self, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        """What the exported file gives, in the order of `answers`."""


class Learner(Network):
    @abstractmethod
    def loss(self, outputs: tuple[Tensor, ...], *targets: Tensor) -> Tensor:
        """`targets` are what a sample holds after its view."""

    def shortfall(self, outputs: tuple[Tensor, ...], *targets: Tensor) -> Tensor:
        """What early stopping watches on validation; lower is better."""
        return self.loss(outputs, *targets)
