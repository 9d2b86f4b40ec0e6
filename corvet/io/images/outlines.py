"""Convert between outlines and masks. An outline runs between pixels, not through them."""

from collections.abc import Sequence

import cv2
import numpy as np
from contourpy import contour_generator
from numpy.typing import NDArray

from corvet.io.images import spaces
from corvet.util.arrays import Floats, Outline, Points

Mask = NDArray[np.bool_]

SMOOTHING = 0.8  # pixels: takes the stairs off a mask's edge, which would lengthen a tilted shape
CHORDS = 200  # how many are tried in the search for the widest span
GRID = 256  # pixels a side on which outlines are compared


def traced(field: Floats) -> list[Outline]:
    """Outline each part of `field` that is above zero, largest first. Holes are left out."""
    closed = np.pad(field, 1, constant_values=-max(float(field.max()), 1e-6))
    lines = contour_generator(z=closed, line_type="Separate").lines(0)
    rings = [np.asarray(line, np.float32)[:-1] - 1 for line in lines if len(line) > 3]
    areas = [cv2.contourArea(ring, oriented=True) for ring in rings]
    return [rings[n].astype(float) for n in np.argsort(areas)[::-1] if areas[n] > 0]


def of_mask(mask: Mask) -> list[Outline]:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        return []
    near = np.pad(mask[top : top + height, left : left + width], 3).astype(np.float32)
    field = np.asarray(cv2.GaussianBlur(near, (0, 0), SMOOTHING), np.float32) - 0.5
    return [ring + np.array([left - 3, top - 3]) for ring in traced(field)]


def simplified(outline: Outline, share: float = 0.001) -> Outline:
    """Drop the corners that stand out by less than this share of the outline's size."""
    tolerance = share * float(np.ptp(outline, axis=0).max())
    kept = cv2.approxPolyDP(outline.astype(np.float32), tolerance, closed=True)
    return np.asarray(kept[:, 0].astype(float).round(2))


def filled(outline: Outline, shape: tuple[int, ...]) -> Mask:
    """Mask the pixels whose centres are inside. OpenCV would fill all that the edge touches."""
    height, width = shape
    ends = np.roll(outline, -1, axis=0)
    # Find where each edge crosses each row. A pixel is inside after an odd number of crossings.
    first, last = np.ceil(np.sort([outline[:, 1], ends[:, 1]], 0)).clip(0, height).astype(int)
    edges = np.repeat(np.arange(len(outline)), last - first)
    rows = np.arange(len(edges)) + (last - np.cumsum(last - first))[edges]
    start, step = outline[edges], (ends - outline)[edges]
    columns = np.ceil(start[:, 0] + step[:, 0] * (rows - start[:, 1]) / step[:, 1])
    crossings = np.zeros((height, width + 1), bool)
    np.logical_xor.at(crossings, (rows, columns.clip(0, width).astype(int)), True)
    return np.logical_xor.accumulate(crossings[:, :-1], axis=1)


def widest_span(outline: Outline, axis: Floats) -> Points:
    """Find the ends of the longest chord that is perpendicular to `axis`."""
    along = axis / np.linalg.norm(axis)
    frame = np.array([along, [-along[1], along[0]]])
    level, side = frame @ outline.T  # each corner's position along the axis, and across it
    next_level, next_side = frame @ np.roll(outline, -1, 0).T
    levels = np.linspace(level.min(), level.max(), CHORDS)[1:-1, None]
    crossed = (level < levels) != (next_level < levels)
    rise = np.where(level == next_level, 1, next_level - level)
    sides = side + (next_side - side) * (levels - level) / rise
    low = sides.min(axis=1, where=crossed, initial=np.inf)
    high = sides.max(axis=1, where=crossed, initial=-np.inf)
    widest = (high - low).argmax()
    return np.asarray(
        np.array([[levels[widest, 0], high[widest]], [levels[widest, 0], low[widest]]]) @ frame
    )


def coverage(outline: Outline, size: int) -> Floats:
    """Compute how much of each 2 x 2 cell of a square view is inside the outline."""
    mask = filled(outline, (size, size)).astype(np.float32)
    return np.asarray(
        cv2.resize(mask, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.float32
    )


def overlap(outline: Outline, reference: Outline) -> tuple[float, float, float]:
    """Compute Dice, precision and recall."""
    masks, _ = _on_one_grid([outline, reference])
    common = int(np.sum(masks[0] & masks[1]))
    area, reference_area = (max(1, int(mask.sum())) for mask in masks)
    return 2 * common / (area + reference_area), common / area, common / reference_area


def enclosed(outline: Outline) -> float:
    """Measure the filled area. The shoelace formula is wrong where an outline crosses itself."""
    (mask,), matrix = _on_one_grid([outline])
    return float(mask.sum() / spaces.zoom(matrix) ** 2)


def mean_outline(outlines: Sequence[Outline]) -> Outline:
    """Average outlines by their signed distances. If they overlap too little, return the last."""
    if len(outlines) == 1:
        return outlines[0]
    masks, matrix = _on_one_grid(outlines)
    rings = traced(np.mean([_depth(mask) - _depth(~mask) for mask in masks], axis=0))
    return simplified(spaces.apply(np.linalg.inv(matrix), rings[0])) if rings else outlines[-1]


def _depth(mask: Mask) -> Floats:
    distances = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(np.maximum(distances - 0.5, 0))


def _on_one_grid(outlines: Sequence[Outline]) -> tuple[list[Mask], Floats]:
    points = np.concatenate(outlines)
    low, high = points.min(axis=0), points.max(axis=0)
    scale = (GRID - 5) / max(float((high - low).max()), 1e-6)
    matrix = spaces.affine(np.eye(2) * scale, (low + high) / 2, spaces.centre((GRID, GRID)))
    return [filled(spaces.apply(matrix, outline), (GRID, GRID)) for outline in outlines], matrix
