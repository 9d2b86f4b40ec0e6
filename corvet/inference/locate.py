"""Find the landmarks: search the whole film, then look closely at what was found.

A look is one run of the network on one view of the film.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from corvet.domain.recipe import HeatmapRecipe, Recipe
from corvet.inference.masks import SeenMask
from corvet.inference.runtime import Session
from corvet.io.images import spaces
from corvet.io.images.film import Film
from corvet.util.arrays import Floats, Points

# Below this mean confidence, or what a number needs, the film is searched in parts and turned.
CONVINCING = 0.6
CANDIDATES = 3
PART_ZOOM = 1.7

ROOM = 1.4  # times the patient's extent: a smaller part of the film holds no second one
WORTH_A_LOOK = 0.15

# Most films lie as the training ones did. Another way must be clearly better, and not just noise.
TURNING_COSTS = 0.15

# A landmark with less confidence than this is guessed from the others and the mean shape.
LOST = 0.1

# Slight turns and zooms, so that each look lays the network's grid on the film differently.
STRAIGHT = np.eye(2)
GLANCES = (spaces.turn(4) * 1.05, spaces.turn(-4) * 0.95)


@dataclass(frozen=True, eq=False)
class Sighting:
    """What the network saw in one view."""

    points: Points  # in film space
    confidence: Floats
    orientation: Floats  # the way that the film was taken to lie
    frame: Floats  # the close view that these points call for
    masks: list[SeenMask]  # one a region

    @property
    def score(self) -> float:
        return float(self.confidence.mean())

    @property
    def merit(self) -> float:
        turned = not np.array_equal(self.orientation, STRAIGHT)
        return self.score - TURNING_COSTS if turned else self.score

    def with_points(self, rows: list[int], known: Points) -> Sighting:
        """Replace points with ones that were settled another way, and trust those fully."""
        points, confidence = self.points.copy(), self.confidence.copy()
        points[rows], confidence[rows] = known, 1
        return replace(self, points=points, confidence=confidence)


@dataclass(frozen=True, eq=False)
class Locator:
    network: Session
    template: Points
    recipe: Recipe

    def locate(self, film: Film, *, needed: float) -> list[Sighting]:
        """Take several close looks. Their mean is more accurate, and their spread shows doubt."""
        best = self._look_closer(film, self._search(film, STRAIGHT))
        if best.score < max(CONVINCING, needed):
            wide = [self._search(film, way) for way in spaces.ORIENTATIONS[1:]]
            wide += [self._search(film, STRAIGHT, part) for part in _parts(film.shape)]
            wide.sort(key=lambda sighting: -sighting.score)
            closer = [self._look_closer(film, look) for look in (best, *wide[:CANDIDATES])]
            best = max([best, *closer], key=lambda sighting: sighting.merit)
        # A frozen encoder's coarse grid gains from a third look; a pyramid's does not.
        coarse = isinstance(self.recipe, HeatmapRecipe) and self.recipe.frozen
        glances = GLANCES if coarse else GLANCES[:1]
        return [best, *(self._look_closer(film, best, glance) for glance in glances)]

    def others(self, film: Film, patient: Sighting, *, needed: float) -> Iterator[Sighting]:
        """Search beside a patient for another, as when two films share an image."""
        low, high = patient.points.min(axis=0), patient.points.max(axis=0)
        boxes, least = _beside(low, high, film.shape), ROOM * (high - low)
        rooms = [(start, end) for start, end in boxes if (end - start > least).all()]
        rest = film.without(low, high) if rooms else film
        for (start, end), side in product(rooms, (STRAIGHT, spaces.MIRROR)):
            way = side @ patient.orientation
            zoom = self.recipe.size / (end - start).max()
            wide = self._look(rest, spaces.affine(way * zoom, (start + end) / 2, self._middle), way)
            if wide.score > WORTH_A_LOOK:
                closer = self._look_closer(rest, wide)
                middle = closer.points.mean(axis=0)
                # A closer look can slide back to what is left of the first patient.
                if closer.score >= needed and ((start <= middle) & (middle <= end)).all():
                    yield closer

    def _search(self, film: Film, orientation: Floats, part: Floats | None = None) -> Sighting:
        view = spaces.whole_film(film.shape, self.recipe.size, orientation)
        if part is not None:
            view = spaces.affine(view[:2, :2] * PART_ZOOM, part, self._middle)
        return self._look(film, view, orientation)

    def _look_closer(self, film: Film, sighting: Sighting, glance: Floats = STRAIGHT) -> Sighting:
        view = spaces.affine(glance, self._middle, self._middle) @ sighting.frame
        return self._look(film, view, sighting.orientation)

    def _look(self, film: Film, view: Floats, orientation: Floats) -> Sighting:
        grey = film.view(view, self.recipe.size)[None, None].astype(np.float32)
        (in_view,), (confidence,), *mask_output = self.network(grey)
        points = spaces.apply(np.linalg.inv(view), in_view)
        mirrored = bool(np.linalg.det(orientation) < 0)
        # Weighted, so that one lost landmark cannot wreck the next view.
        weights = confidence.astype(float) ** 2 + 1e-12
        frame = spaces.align(points, self.template, mirrored=mirrored, weights=weights)
        guesses = spaces.apply(np.linalg.inv(frame), self.template)
        points = np.where(confidence[:, None] < LOST, guesses, points)
        regions = mask_output[0][0] if mask_output else []
        masks = [SeenMask.of(logits, view, self.recipe.size) for logits in regions]
        return Sighting(points, confidence, orientation, frame, masks)

    @property
    def _middle(self) -> Floats:
        return spaces.centre((self.recipe.size, self.recipe.size))


def mean_points(looks: list[Sighting]) -> Points:
    return np.asarray(np.mean([look.points for look in looks], axis=0))


def _beside(low: Floats, high: Floats, shape: tuple[int, ...]) -> list[Floats]:
    """The corners of the parts of a film to the left of a box, above, to the right and below."""
    width, height = shape[1], shape[0]
    starts = [(0, 0), (0, 0), (high[0], 0), (0, high[1])]
    ends = [(low[0], height), (width, low[1]), (width, height), (width, height)]
    return list(np.stack([starts, ends], axis=1))


def _parts(shape: tuple[int, ...]) -> list[Floats]:
    """The middles of three overlapping parts along a film's longer side."""
    along = np.array([shape[1], 0] if shape[1] >= shape[0] else [0, shape[0]])
    return [spaces.centre(shape) + share * along for share in (-0.2, 0, 0.2)]
