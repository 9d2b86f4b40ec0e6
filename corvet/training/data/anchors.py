"""Points that stand in for regions, so that regions are found and framed as landmarks are."""

from dataclasses import replace

import cv2
import numpy as np

from corvet.io.images import spaces
from corvet.training.data.template import mean_shape
from corvet.training.job import Example
from corvet.util.arrays import Floats, Outline, Points

SMALL = 1 / 3  # a region is small under this share of the largest one's span
FILL = 0.8  # the share of the close view's side that the regions span
SIDES = np.array([[-1, 0], [1, 0], [0, -1], [0, 1]])
REFERENCES = 12  # films that are tried as the one that lies the usual way
CLEARLY = 0.5  # a film is taken to lie another way only where that halves its misfit
CORNERS = 96  # an outline gets at least this many, so that a long straight edge can bend


def span(outline: Outline) -> float:
    return float(np.ptp(outline, axis=0).max())


def which_are_small(examples: list[Example]) -> list[bool]:
    spans = np.array([list(map(span, example.outlines)) for example in examples])
    return list(map(bool, np.median(spans / spans.max(axis=1, keepdims=True), axis=0) < SMALL))


def anchored(
    examples: list[Example], small: list[bool], *, like: Points | None = None
) -> list[Example]:
    """Append anchors to each example's points.

    They are ordered as if each film lay as most do, or as `like` does.
    """
    ways = np.array(
        [
            [_anchors(example.outlines, small, way) for way in spaces.ORIENTATIONS]
            for example in examples
        ]
    )
    shapes = _normalised(ways)
    if like is None:
        trials = (_best_orientations(shapes, reference) for reference in shapes[:REFERENCES, 0])
        choices = min(trials, key=np.count_nonzero)
        choices = _best_orientations(shapes, shapes[np.arange(len(shapes)), choices].mean(axis=0))
    else:
        choices = _best_orientations(shapes, _normalised(like))
    return [
        replace(
            example,
            points=np.vstack([example.points.reshape(-1, 2), points[n] @ spaces.ORIENTATIONS[n]]),
            outlines=tuple(map(_subdivided, example.outlines)),
        )
        for example, points, n in zip(examples, ways, choices, strict=True)
    ]


def region_template(examples: list[Example], size: int) -> Points:
    """Place the anchors' mean shape so that the outlines fill the view."""
    shape = mean_shape([example.points for example in examples], size)
    drawn = [
        spaces.apply(spaces.align(example.points, shape), np.concatenate(example.outlines))
        for example in examples
    ]
    low, high = np.mean([(points.min(axis=0), points.max(axis=0)) for points in drawn], axis=0)
    scale = FILL * size / (high - low).max()
    return np.asarray((shape - (low + high) / 2) * scale + spaces.centre((size, size)))


def _anchors(outlines: tuple[Outline, ...], small: list[bool], way: Floats) -> Points:
    """A small region's middle, and the four sides of the ellipse that is most like a large one."""
    points = []
    for outline, is_small in zip(outlines, small, strict=True):
        moments = cv2.moments((outline @ way.T).astype(np.float32))
        middle = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        reach = 2 * np.sqrt(np.abs([moments["mu20"], moments["mu02"]]) / moments["m00"])
        points += [middle] if is_small else list(middle + SIDES * reach)
    return np.array(points)


def _normalised(points: Floats) -> Floats:
    centred = points - points.mean(axis=-2, keepdims=True)
    return np.asarray(centred / np.linalg.norm(centred, axis=(-2, -1), keepdims=True))


def _best_orientations(shapes: Floats, reference: Floats) -> np.ndarray:
    misfits = np.square(shapes - reference).sum(axis=(2, 3))
    misfits[:, 0] *= CLEARLY
    return np.asarray(misfits.argmin(axis=1))


def _subdivided(outline: Outline) -> Outline:
    steps = np.roll(outline, -1, axis=0) - outline
    lengths = np.linalg.norm(steps, axis=1)
    pieces = np.ceil(CORNERS * lengths / lengths.sum()).astype(int)
    edges = zip(outline, outline + steps, pieces, strict=True)
    return np.concatenate([np.linspace(*edge, endpoint=False) for edge in edges])
