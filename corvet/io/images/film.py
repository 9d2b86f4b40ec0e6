"""Prepare a radiograph for viewing by a network or a person."""

import copy
from functools import lru_cache

import cv2
import numpy as np

from corvet.io.images import spaces
from corvet.util.arrays import Floats, Pixels

# Bilinear sampling aliases when it shrinks by much more than this.
MAX_SHRINK = 1.5


def stretch(pixels: Pixels, *, room: float = 0) -> Pixels:
    """Spread the grey range over 8 bits, whatever the depth, ignoring a few stray pixels.

    `room` is the share of the range that is left for those, at each end.
    """
    step = max(1, min(pixels.shape) // 128)
    low, high = np.percentile(pixels[::step, ::step], [0.1, 99.9])
    low, high = low - room * (high - low), high + room * (high - low)
    levels = np.arange(np.iinfo(pixels.dtype).max + 1)
    table = np.clip((levels - low) * 255 / max(high - low, 1) + 0.5, 0, 255).astype(np.uint8)
    return cv2.LUT(pixels, table) if pixels.dtype == np.uint8 else table.take(pixels)


@lru_cache(maxsize=4)
def _grid(shape: tuple[int, int]) -> Floats:
    """Return the x and y of every pixel."""
    return np.ascontiguousarray(np.indices(shape, dtype=np.float32)[::-1].transpose(1, 2, 0))


class Film:
    """A radiograph that gives views at any place, angle and zoom, from an image pyramid."""

    def __init__(self, pixels: Pixels) -> None:
        self.shape: tuple[int, ...] = pixels.shape
        self._levels = [stretch(pixels)]
        while min(self._levels[-1].shape) >= 128:
            height, width = self._levels[-1].shape
            half = (width // 2, height // 2)
            self._levels.append(cv2.resize(self._levels[-1], half, interpolation=cv2.INTER_AREA))

    @property
    def nbytes(self) -> int:
        return sum(level.nbytes for level in self._levels)

    def forget_detail(self, *, beyond: float) -> None:
        """Free the levels that no view at a zoom up to `beyond` would use."""
        self._levels = self._levels[self._level_for(beyond) :]

    def without(self, low: Floats, high: Floats) -> Film:
        """Return a copy that is black in the box between these corners."""
        rest = copy.copy(self)
        rest._levels = [level.copy() for level in self._levels]
        for level in rest._levels:
            corners = spaces.apply(spaces.resizing(self.shape, level.shape), np.array([low, high]))
            (left, top), (right, bottom) = corners.clip(0).astype(int)
            level[top:bottom, left:right] = 0
        return rest

    def view(
        self, matrix: Floats, size: int | tuple[int, int], *, bend: Floats | None = None
    ) -> Pixels:
        """Render the view to which `matrix` maps the film.

        `size` is a square's side, or rows and columns. With `bend`, pixel p shows what lay
        at p + bend[p].
        """
        shape = (size, size) if isinstance(size, int) else size
        level = self._levels[self._level_for(spaces.zoom(matrix))]
        back = (spaces.resizing(self.shape, level.shape) @ np.linalg.inv(matrix))[:2]
        if bend is None:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            return cv2.warpAffine(level, back, shape[::-1], flags=flags)
        source = cv2.transform((_grid(shape) + bend).astype(np.float32, copy=False), back)
        return cv2.remap(level, source, None, cv2.INTER_LINEAR)

    def _level_for(self, zoom: float) -> int:
        shrinks = [level.shape[0] / self.shape[0] / zoom for level in self._levels]
        return next((n for n, shrink in enumerate(shrinks) if shrink <= MAX_SHRINK), -1)
