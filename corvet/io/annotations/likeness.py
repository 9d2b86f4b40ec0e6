"""Compare a drawing with its protocol's sketch, however the film is turned, scaled or mirrored."""

from functools import cache
from itertools import permutations, product

import numpy as np
from numpy.typing import NDArray

from corvet.domain.protocol import Line, Protocol
from corvet.util.arrays import Floats, Points

type Orders = NDArray[np.intp]  # Each row says which of the drawn marks takes each name.

FEW = 7  # marks, which have 5,040 orders


def misfits(drawings: Points, sketch: Points) -> Floats:
    """Give each drawing's Procrustes distance from the sketch, from 0 up to about 1.4."""
    drawn, wanted = _unit_shape(drawings), _unit_shape(sketch)
    plain, mirrored = (np.abs(np.sum(drawn * side, axis=-1)) for side in (wanted.conj(), wanted))
    return np.asarray(np.sqrt(np.maximum(2 - 2 * np.maximum(plain, mirrored), 0)))


def _unit_shape(points: Points) -> NDArray[np.complex128]:
    centred = _complex(points)
    centred -= centred.mean(axis=-1, keepdims=True)
    size = np.linalg.norm(centred, axis=-1, keepdims=True)
    return np.asarray(centred / np.maximum(size, 1e-12))


def _complex(points: Points) -> NDArray[np.complex128]:
    return np.asarray(points[..., 0] + 1j * points[..., 1])


def reversals(protocol: Protocol) -> Orders:
    """List the orders that draw some axes backwards and change no index, starting with none."""
    lines = [line for line in protocol.axes.values() if _stands_alone(line, protocol)]
    orders = []
    for steps in product((1, -1), repeat=len(lines)):
        order = np.arange(len(protocol.landmarks))
        for line, step in zip(lines, steps, strict=True):
            ends = protocol.ends(line)
            order[ends] = ends[::step]
        orders.append(order)
    return np.array(orders)


def _stands_alone(line: Line, protocol: Protocol) -> bool:
    return all(len(set(line) & set(other)) != 1 for other in protocol.lines)


def swaps(count: int) -> Orders:
    """List the orders that exchange the names of two marks."""
    first, second = np.triu_indices(count, 1)
    orders, rows = np.tile(np.arange(count), (len(first), 1)), np.arange(len(first))
    orders[rows, first], orders[rows, second] = second, first
    return orders


@cache
def renamings(count: int) -> Orders:
    """List every order of a few marks. Of more marks, list only the swaps."""
    return np.array(list(permutations(range(count)))) if count <= FEW else swaps(count)


def skew(drawings: Points, first: list[int], second: list[int]) -> Floats:
    """Give the radians by which two lines, each given by its ends, miss a right angle."""
    line, other = (_complex(drawings[..., b, :] - drawings[..., a, :]) for a, b in (first, second))
    return np.asarray(np.abs(np.abs(np.angle(line * other.conj())) - np.pi / 2))


def cross(first: Points, second: Points) -> bool:
    """Say whether two line segments cross."""
    return _parts(first, second) and _parts(second, first)


def _parts(line: Points, points: Points) -> bool:
    x, y = line[1] - line[0]
    sides = (points - line[0]) @ [-y, x]
    return bool(sides[0] * sides[1] <= 0)
