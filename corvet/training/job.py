"""All that one training needs. It is sent to each process, and importing it needs no torch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from corvet.domain.protocol import Protocol
from corvet.domain.recipe import AnyRecipe
from corvet.training.history import Epoch
from corvet.util.arrays import Outline, Points


@dataclass(frozen=True, eq=False)
class Example:
    image: Path
    points: Points  # landmarks; for regions, none until training derives anchors
    outlines: tuple[Outline, ...] = ()  # one a region, in protocol order
    discs: Points | None = None  # only the starter's labels have them


@dataclass(frozen=True, kw_only=True)
class Job:
    recipe: AnyRecipe
    protocol: Protocol
    examples: list[Example]
    validation: list[Example] = field(default_factory=list)  # watched, and never learnt from
    unread: list[Path] = field(default_factory=list)  # for self-training
    starter: Path | None = None  # its folder, where its weights or its disc finder are used
    guides: tuple[str, ...] = ()  # regions that a model of landmarks outlines to place a line
    synthetic: bool
    folder: Path
    checkpoints: Path
    fingerprint: str  # of the data, settings and code
    on_epoch: Callable[[Epoch], None] | None = None

    @property
    def masks(self) -> tuple[str, ...]:
        """The regions that the first network outlines."""
        return (*self.protocol.regions, *self.guides)
