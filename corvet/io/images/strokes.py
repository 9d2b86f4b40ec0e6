"""Find the few places on a film that have sharp, thin strokes, and so may hold text."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from corvet.util.arrays import Floats, Pixels

WIDEST = 15  # pixels across a stroke
LARGEST = 48  # pixels across a letter. Larger ones are found on a shrunken film.
RULED = 61  # pixels along a straight run that is a frame or a ruler, and no letter
# By the gradient that one place in twenty has in every direction. It stops at 3.5, beyond which
# white text on black would be missed too.
ROUGHNESS = {4: 0.75, 6: 1, 8: 1, 14: 2.3, 18: 3.5}
FEWEST_CORNERS = 6
MOST_POINTS = 60_000  # A picture with more pixels of stroke is sampled for corners.
NEAR = 16  # pixels from a corner, within one or two times which a stroke is kept
BLUR = np.outer([1, 2, 1], [1, 2, 1]).astype(np.float32) / 16
NEIGHBOURS = np.ones((3, 3), np.uint8)
CELL = 4  # pixels a side, of the grid on which strokes are joined


@dataclass
class Cluster:
    """Strokes that lie together, such as a line of text, a block of lines or the edge of a rib."""

    points: Floats
    corners: Floats  # the points where a stroke bends, ends or crosses another
    letter_size: float


def roughness(grey: Pixels) -> float:
    """Tell how many times sharper or noisier the film is than most, which strokes must be too."""
    spacing = max(1, int(np.sqrt(grey.size / 3000)))
    points = np.mgrid[: grey.shape[1] : spacing, : len(grey) : spacing].reshape(2, -1).T
    weakest, _ = _gradients(_patches(grey, points))
    return float(np.interp(np.percentile(weakest, 95), list(ROUGHNESS), list(ROUGHNESS.values())))


def stroke_mask(grey: Pixels, contrasts: Floats) -> Pixels:
    """Mark the edges of thin, light strokes.

    `contrasts` are the least steps, in grey levels, that count on black, on mid-grey and on white.
    """
    ground = cv2.max(cv2.erode(grey, NEIGHBOURS), background(grey, WIDEST))
    rise = cv2.subtract(grey, ground)
    grain = np.percentile(rise[::13, ::13], 75)
    least = np.interp(np.arange(256), [0, 100, 255], contrasts).clip(2 * grain, 255)
    mask = cv2.compare(rise, cv2.LUT(ground, least.astype(np.uint8)), cv2.CMP_GT)
    # A frame would join the text that touches it to everything else along it.
    for axis, lying in ((1, mask), (0, mask.T)):
        rows = cv2.reduce(mask, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() >= 255 * RULED
        if rows.any():
            run = np.ones((1, RULED), np.uint8)
            lying[rows] = cv2.morphologyEx(lying[rows], cv2.MORPH_TOPHAT, run)
    return mask


def steps(grey: Pixels) -> Pixels:
    """Return how much lighter each pixel is than its darkest neighbour."""
    return cv2.subtract(grey, cv2.erode(grey, NEIGHBOURS))


def background(grey: Pixels, width: int) -> Pixels:
    """Return the picture without the light strokes that are narrower than `width`."""
    return cv2.morphologyEx(grey, cv2.MORPH_OPEN, np.ones((width, width), np.uint8))


def clusters(grey: Pixels, mask: Pixels, strictness: float) -> Iterator[Cluster]:
    """Yield the groups of strokes that bend, end or cross more sharply than anatomy does."""
    points = cv2.findNonZero(mask)
    if points is None:
        return
    points = points.reshape(-1, 2)[:: 1 + len(points) // MOST_POINTS]
    corners: Pixels = points[_are_corners(grey, points, strictness)]
    if len(corners) < FEWEST_CORNERS:
        return
    near = np.zeros(np.floor_divide(mask.shape, NEAR) + 1, np.uint8)
    near[corners[:, 1] // NEAR, corners[:, 0] // NEAR] = 1
    near = cv2.dilate(near, NEIGHBOURS)
    near = near.repeat(NEAR, axis=1).repeat(NEAR, axis=0)[: len(mask), : mask.shape[1]]
    yield from _joined(mask & near, corners)


def _patches(grey: Pixels, points: Pixels) -> Floats:
    padded = cv2.copyMakeBorder(grey, 4, 4, 4, 4, cv2.BORDER_REPLICATE)
    return sliding_window_view(padded, (9, 9))[points[:, 1], points[:, 0]].astype(np.float32)


def _gradients(patches: Floats) -> Floats:
    """Give each patch's weakest and strongest gradient, by the structure tensor."""
    dx = patches[:, 1:-1, 2:] - patches[:, 1:-1, :-2]
    dy = patches[:, 2:, 1:-1] - patches[:, :-2, 1:-1]
    xx, yy, xy = (np.einsum("nij,nij->n", a, b) / 49 for a, b in ((dx, dx), (dy, dy), (dx, dy)))
    mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    gradients: Floats = np.sqrt(np.maximum([mean - spread, mean + spread], 0))
    return gradients


def _are_corners(grey: Pixels, points: Pixels, strictness: float) -> NDArray[np.bool_]:
    """Tell at which points the grey changes fast in every direction."""
    patches = _patches(grey, points)
    weakest, strongest = _gradients(patches)
    peak = patches[:, 4, 4] - np.einsum("nij,ij->n", patches[:, 3:6, 3:6], BLUR)
    # There is no anatomy where the ground is pure black, or pure white.
    scale = strictness * np.where(patches.min(axis=(1, 2)) < 8, 0.7, 1)
    crisp = (peak >= 9 * scale) & (weakest >= 13 * scale) & (weakest >= 0.4 * strongest)
    blurred = (weakest >= 24 * strictness) & (weakest >= 0.7 * strongest)
    return np.asarray(crisp | blurred)


def _joined(mask: Pixels, corners: Pixels) -> Iterator[Cluster]:
    """Join the strokes that are about as close as the words of a line."""
    reach = np.zeros(np.floor_divide(mask.shape, CELL) + 1, np.uint8)
    blobs = list(_blobs(mask))
    for outline, size in blobs:
        # Ending where it starts lets a single point be drawn too.
        path = np.concatenate([outline, outline[:1]]) // CELL
        cv2.polylines(reach, [path], False, (1,), round((8 + size) / CELL))
    _, labels = cv2.connectedComponents(reach)
    members = defaultdict(list)
    for outline, size in blobs:
        x, y = outline[0] // CELL
        members[labels[y, x]].append((outline, size))
    owners = labels[corners[:, 1] // CELL, corners[:, 0] // CELL]
    for label, member in members.items():
        own_corners = corners[owners == label].astype(np.float32)
        if len(own_corners) < FEWEST_CORNERS:
            continue
        outlines, sizes = zip(*member, strict=True)
        points = np.concatenate(outlines).astype(np.float32)
        short, long = sides(points)
        is_cornered = len(own_corners) >= min(len(points) / 12, 4 * FEWEST_CORNERS)
        if is_cornered and short >= 3 and long >= 7:
            size = np.median(np.repeat(sizes, list(map(len, outlines))))
            yield Cluster(points, own_corners, float(np.clip(size, min(short / 2, 10), short)))


def sides(points: Floats | Pixels) -> tuple[float, float]:
    """Return the short and the long side of the smallest box round these pixels."""
    short, long = sorted(cv2.minAreaRect(points)[1])
    return short + 1, long + 1


def _blobs(mask: Pixels) -> Iterator[tuple[Pixels, float]]:
    """Yield the outline of each stroke, and the size of a letter that it could be part of."""
    for outline in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        short, long = sides(outline)
        is_plain_line = long > max(30, 8 * short) and len(outline) < 2.2 * long
        if not is_plain_line:
            yield outline[:, 0], min(long, 4 * short, LARGEST)
