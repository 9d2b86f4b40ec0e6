"""Find the landmarks: search the whole film, then look closely at what was found."""

from dataclasses import dataclass

import numpy as np

from corvet.arrays import Floats, Points
from corvet.images import spaces
from corvet.images.film import Film
from corvet.measure.runtime import Network

# Below this mean confidence, the film is also tried lying each other way.
CONVINCING = 0.6
CANDIDATES = 2

# Slight turns and zooms, so that each look lays the network's grid on the film differently.
STRAIGHT = np.eye(2)
GLANCES = (spaces.turn(4) * 1.05, spaces.turn(-4) * 0.95)


@dataclass(frozen=True, eq=False)
class Sighting:
    """What the network saw in one view."""

    points: Points  # in film space
    confidence: Floats
    view: Floats

    @property
    def score(self) -> float:
        return float(self.confidence.mean())


@dataclass(frozen=True, eq=False)
class Locator:
    network: Network
    template: Points
    size: int

    def locate(self, film: Film) -> list[Sighting]:
        """Several close looks. Their mean is better than each, and their agreement is evidence."""
        wholes = [spaces.whole_film(film.shape, self.size, way) for way in spaces.ORIENTATIONS]
        first = self._look_closer(film, self._look(film, wholes[0]))
        if first.score < CONVINCING:
            others = sorted((self._look(film, view) for view in wholes[1:]), key=lambda s: -s.score)
            closer = [self._look_closer(film, other) for other in others[:CANDIDATES]]
            first = max([first, *closer], key=lambda sighting: sighting.score)
        return [first, *(self._look_closer(film, first, glance) for glance in GLANCES)]

    def _look_closer(self, film: Film, sighting: Sighting, glance: Floats = STRAIGHT) -> Sighting:
        mirrored = bool(np.linalg.det(sighting.view) < 0)
        view = spaces.align(sighting.points, self.template, mirrored=mirrored)
        middle = spaces.centre((self.size, self.size))
        return self._look(film, spaces.affine(glance, middle, middle) @ view)

    def _look(self, film: Film, view: Floats) -> Sighting:
        points, confidence = self.network(film.view(view, self.size)[None, None].astype(np.float32))
        return Sighting(spaces.apply(np.linalg.inv(view), points[0]), confidence[0], view)
