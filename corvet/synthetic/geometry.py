"""Plane curves as arrays of (x, y) rows. Angles are in degrees, clockwise on the film."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from corvet.util.arrays import Floats


def heading(degrees: ArrayLike) -> Floats:
    """Unit vectors: 0 points to the tail and 90 to the sternum."""
    radians = np.radians(np.asarray(degrees))
    return np.stack([np.cos(radians), np.sin(radians)], axis=-1)


def rotation(degrees: float) -> Floats:
    """The matrix that turns rows of points, as in `points @ rotation(degrees)`."""
    return heading([degrees, degrees + 90])


def normal(directions: Floats) -> Floats:
    """Unit vectors a quarter turn clockwise from the directions."""
    turned: Floats = directions[..., ::-1] * (-1, 1)
    lengths: Floats = np.linalg.norm(turned, axis=-1, keepdims=True)
    return turned / lengths


def spline(knots: Floats | Sequence[ArrayLike], *, closed: bool = False, steps: int = 8) -> Floats:
    """A Catmull-Rom curve through the knots, with `steps` points from each to the next."""
    points = np.asarray(knots, dtype=float)
    return np.asarray(_spline_weights(len(points), closed, steps) @ points)


@cache
def _spline_weights(count: int, closed: bool, steps: int) -> Floats:
    t = np.arange(count * steps if closed else (count - 1) * steps + 1) / steps
    basis = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    knots = t.astype(int)[:, None] + np.arange(-1, 3)
    knots = knots % count if closed else knots.clip(0, count - 1)
    weights = np.zeros((len(t), count))
    np.add.at(weights, (np.arange(len(t))[:, None], knots), np.vander(t % 1, 4, True) @ basis)
    return weights


def ribbon(path: Floats, widths: ArrayLike) -> Floats:
    """The outline of a blunt band along a path, with the widths spread evenly along it."""
    given = np.atleast_1d(np.asarray(widths, dtype=float))
    width = np.interp(np.linspace(0, len(given) - 1, len(path)), np.arange(len(given)), given)
    padded = np.concatenate([path[:1], path, path[-1:]])
    side = normal(padded[2:] - padded[:-2]) * width[:, None] / 2
    start, end = path[0] - _cap(side[0]), path[-1] + _cap(side[-1])
    return np.concatenate([start, path + side, end, (path - side)[::-1]])


def _cap(side: Floats) -> Floats:
    """A shallow arc from one edge of a band to the other."""
    x, y = side
    return np.asarray(np.array([(0.8, 0.25), (0, 0.4), (-0.8, 0.25)]) @ [(x, y), (y, -x)])


def ellipse(centre: ArrayLike, radii: ArrayLike, degrees: float = 0) -> Floats:
    circle = heading(np.arange(0, 360, 15))
    return np.asarray(circle * np.asarray(radii) @ rotation(degrees) + np.asarray(centre))


def height_at(path: Floats, x: float) -> float:
    """The y of a path that runs from head to tail."""
    return float(np.interp(x, path[:, 0], path[:, 1]))
