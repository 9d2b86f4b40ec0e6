"""A last look at each landmark or small region, at a higher zoom and by a network of its own."""

from dataclasses import dataclass

import numpy as np

from corvet.inference.card import Zoom
from corvet.inference.masks import SeenMask
from corvet.inference.runtime import Session
from corvet.io.images import spaces
from corvet.io.images.film import Film
from corvet.util.arrays import Floats, Points


def patch_views(points: Points, frame: Floats, zoom: Zoom) -> list[Floats]:
    """Make a view round each point, turned as the close view `frame` is."""
    middle = spaces.centre((zoom.size, zoom.size))
    return [spaces.affine(frame[:2, :2] * zoom.scale, point, middle) for point in points]


@dataclass(frozen=True, eq=False)
class Magnifier:
    network: Session
    zoom: Zoom

    def refine(self, film: Film, points: Points, frame: Floats) -> Points:
        views, ((seen,), (confidence,), *_) = self._look(film, points, frame)
        middle = spaces.centre((self.zoom.size, self.zoom.size))
        moves = (seen - middle) @ np.linalg.inv(views[0][:2, :2]).T
        return np.asarray(points + self.zoom.trust * confidence[:, None] * moves)

    def masks(self, film: Film, middles: Points, frame: Floats) -> list[SeenMask]:
        views, (*_, (logits,)) = self._look(film, middles, frame)
        return [SeenMask.of(*pair, self.zoom.size) for pair in zip(logits, views, strict=True)]

    def _look(self, film: Film, points: Points, frame: Floats) -> tuple[list[Floats], list[Floats]]:
        views = patch_views(points, frame, self.zoom)
        patches = np.stack([film.view(view, self.zoom.size)[None] for view in views])
        return views, self.network(patches.astype(np.float32))
