"""A model folder's networks, opened, and what they have found on one film."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from corvet.inference.card import DISCS_FILE, NETWORK_FILE, ZOOM_FILE, ModelCard
from corvet.inference.counting import Count, DiscFinder
from corvet.inference.locate import Locator, Sighting
from corvet.inference.runtime import open_network
from corvet.inference.zoom import Magnifier
from corvet.io.images.film import Film


class Networks:
    def __init__(self, folder: Path, threads: int) -> None:
        self.folder, self._threads = folder, threads
        self.card = ModelCard.load(folder)
        self.first = open_network(folder / NETWORK_FILE, threads)
        self.locator = Locator(self.first, np.array(self.card.template), self.card.training.recipe)
        self.magnifier = None
        if self.card.zoom:
            self.magnifier = Magnifier(open_network(folder / ZOOM_FILE, threads), self.card.zoom)

    @cached_property
    def disc_finder(self) -> DiscFinder:
        """Opened when needed, since a model of regions mostly takes the landmarks' count."""
        return DiscFinder(open_network(self.folder / DISCS_FILE, self._threads))


@dataclass(eq=False)
class Examination:
    """The parts of a model share this, so that they count once and agree on the vertebrae."""

    film: Film
    looks: dict[Networks, list[Sighting]] = field(default_factory=dict)
    count: Count | None = None
