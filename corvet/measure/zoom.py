"""A last look at each landmark by itself, at a higher zoom and by a network of its own."""

from dataclasses import dataclass

import numpy as np

from corvet.arrays import Floats, Points
from corvet.images import spaces
from corvet.images.film import Film
from corvet.measure.card import Zoom
from corvet.measure.runtime import Network


def patch_views(points: Points, frame: Floats, zoom: Zoom) -> list[Floats]:
    """A view round each point, lying as the close view `frame` does."""
    middle = spaces.centre((zoom.size, zoom.size))
    return [spaces.affine(frame[:2, :2] * zoom.scale, point, middle) for point in points]


@dataclass(frozen=True, eq=False)
class Magnifier:
    network: Network
    zoom: Zoom

    def refine(self, film: Film, points: Points, frame: Floats) -> Points:
        views = patch_views(points, frame, self.zoom)
        patches = np.stack([film.view(view, self.zoom.size)[None] for view in views])
        (seen,), (confidence,) = self.network(patches.astype(np.float32))
        middle = spaces.centre(patches.shape[2:])
        moves = (seen - middle) @ np.linalg.inv(views[0][:2, :2]).T
        return np.asarray(points + self.zoom.trust * confidence[:, None] * moves)
