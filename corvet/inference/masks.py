"""From a network's masks to outlines on the film."""

from typing import NamedTuple

import cv2
import numpy as np

from corvet.io.images import spaces
from corvet.io.images.outlines import traced
from corvet.util.arrays import Floats, Outline, Points

GRID = 192  # an outline is traced on a grid of at least this many cells a side


class SeenMask(NamedTuple):
    """One region in one view."""

    logits: Floats
    to_cells: Floats  # from film space

    @classmethod
    def of(cls, logits: Floats, view: Floats, size: int) -> SeenMask:
        return cls(logits, spaces.resizing((size, size), logits.shape) @ view)

    def shows(self, points: Points) -> bool:
        cells = spaces.apply(self.to_cells, points)
        return bool(spaces.inside(cells, self.logits.shape, margin=-0.5).all())

    @property
    def crispness(self) -> float:
        """Near 1 where the network is sure of the region, and lower where it smears it."""
        chances = 0.5 + np.tanh(self.logits / 2) / 2
        marked = chances[chances > 0.1]
        return float(np.square(marked).sum() / (marked.sum() + 1e-6))


def outline_of(masks: list[SeenMask]) -> Outline | None:
    """Outline the largest part of the masks' mean. Return None if the mean is empty."""
    cells = masks[0].logits.shape
    grid = (max(GRID, cells[0]),) * 2
    to_film = np.linalg.inv(spaces.resizing(cells, grid) @ masks[0].to_cells)
    total = sum(
        cv2.warpAffine(
            mask.logits,
            (mask.to_cells @ to_film)[:2],
            grid,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        for mask in masks
    )
    rings = traced(np.asarray(total))
    return spaces.apply(to_film, rings[0]) if rings else None
