"""Random changes of pose and exposure that leave the anatomy as it is."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from corvet.io.images import spaces
from corvet.io.images.film import Film
from corvet.io.images.outlines import coverage
from corvet.training.data.other_clinics import degrade, reprocess
from corvet.util.arrays import Floats, Outline, Pixels, Points


def jitter(random: Generator, size: int, *, degrees: float, zoom: float, shift: float) -> Floats:
    """A map from a view to a nearby one."""
    scales = np.exp(random.uniform(-zoom, zoom) + random.uniform(-0.07, 0.07, 2))
    slant = spaces.turn(random.uniform(0, 180))
    linear = (
        spaces.turn(random.triangular(-degrees, 0, degrees)) @ slant.T @ np.diag(scales) @ slant
    )
    middle = spaces.centre((size, size))
    return spaces.affine(linear, middle, middle + random.uniform(-shift, shift, 2) * size)


def render(
    random: Generator,
    film: Film,
    matrix: Floats,
    drawn: list[Points],
    *,
    shape: tuple[int, int],
    bend: float,
    knots: int,
    strong: bool = False,
) -> tuple[Floats, list[Points]]:
    """Bend and re-expose a view. Return it, and where each set of drawn points lies in it."""
    field = smooth_field(random, shape, knots=knots, channels=2)
    field *= np.float32(random.uniform(0, bend * min(shape)))
    view = film.view(matrix, shape, bend=field)
    grey = expose(random, reprocess(random, view) if strong else view)
    if strong:
        grey = degrade(random, grey)
    return grey, [
        follow_bend(spaces.apply(matrix, points), field).astype(np.float32) for points in drawn
    ]


def mask_targets(outlines: list[Outline], size: int, weights: ArrayLike) -> tuple[Floats, ...]:
    """Return a sample's masks and their weights, or nothing if it has no regions."""
    if not outlines:
        return ()
    masks = np.array([coverage(outline, size) for outline in outlines], np.float16)
    return masks, np.full(len(outlines), weights, np.float32)


def smooth_field(random: Generator, shape: tuple[int, ...], *, knots: int, channels: int) -> Floats:
    """`knots` are counted down the view, and lie as far apart across it."""
    across = round(knots * shape[1] / shape[0])
    coarse = random.standard_normal((knots, across, channels), dtype=np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def follow_bend(points: Points, bend: Floats) -> Points:
    """Where points appear in a bent view: the p for which p + bend[p] is the point."""
    moved = points
    for _ in range(12):
        x, y = moved.T[:, None].astype(np.float32)
        offset = cv2.remap(bend, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        moved = points - offset[0]
    return moved


def expose(random: Generator, view: Pixels) -> Floats:
    """Imitate another machine's tone curve, sharpness, uneven exposure and noise."""
    if random.random() < 0.2:
        view = cv2.createCLAHE(random.uniform(1, 3), (4, 4)).apply(view)
    knots = np.cumsum(np.r_[0, np.exp(random.normal(0, 0.3, 4))])
    curve = np.interp(np.linspace(0, 4, 256), range(5), knots / knots[-1])
    curve = 255 * curve ** np.exp(random.uniform(-0.4, 0.4))
    grey = curve.astype(np.float32).take(view)
    if random.random() < 0.4:
        blurred = cv2.GaussianBlur(grey, (0, 0), random.uniform(0.6, 2))
        grey += np.float32(random.uniform(-0.7, 1.2)) * (grey - blurred)
    unevenness = np.float32(random.uniform(0, 0.15))
    grey *= 1 + unevenness * smooth_field(random, view.shape, knots=4, channels=1)
    if random.random() < 0.4:
        grey += np.float32(random.uniform(0, 6)) * random.standard_normal(grey.shape, np.float32)
    return np.asarray(grey)


def blot(random: Generator, grey: Floats) -> None:
    """Hide a patch, so that no landmark hangs on a single cue."""
    width, height = (random.uniform(0.08, 0.25, 2) * len(grey)).astype(int)
    left, top = random.integers(0, len(grey) - max(width, height), 2)
    patch = grey[top : top + height, left : left + width]
    patch[:] = patch.mean() * random.uniform(0.7, 1.3)


def cut_off(random: Generator, grey: Floats, points: Points) -> np.ndarray:
    """Collimate through the edge of the anatomy. Returns which points are still to be seen."""
    outward = spaces.turn(90 * random.integers(4) + random.uniform(-10, 10))[0]
    reach = points @ outward
    edge = reach.max() - random.uniform(-0.1, 0.2) * np.ptp(reach)
    rows, columns = np.ogrid[: len(grey), : len(grey)]
    grey[columns * outward[0] + rows * outward[1] > edge] = 255 if random.random() < 0.2 else 0
    return np.asarray(reach < edge)
