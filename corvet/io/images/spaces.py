"""Maps between coordinate spaces, as 3 x 3 matrices.

Film space is the pixels of an image as it is displayed. View space is the pixels of the square
that a network sees. In both, the centre of the top left pixel is (0, 0) and y runs down.
"""

import numpy as np

from corvet.util.arrays import Floats, Points


def apply(matrix: Floats, points: Points) -> Points:
    return np.asarray(points @ matrix[:2, :2].T + matrix[:2, 2])


def turn(degrees: float) -> Floats:
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cosine, -sine], [sine, cosine]])


MIRROR = np.diag([-1.0, 1.0])

# The eight ways that a film can lie, the film as given first.
ORIENTATIONS = [
    np.round(turn(degrees)) @ side for degrees in (0, 90, 270, 180) for side in (np.eye(2), MIRROR)
]


def affine(linear: Floats, source: Floats, target: Floats) -> Floats:
    """Make the map with this linear part that takes the point `source` to `target`."""
    matrix = np.eye(3)
    matrix[:2, :2] = linear
    matrix[:2, 2] = target - linear @ source
    return matrix


def centre(shape: tuple[int, ...]) -> Floats:
    return np.array([(shape[1] - 1) / 2, (shape[0] - 1) / 2])


def zoom(matrix: Floats) -> float:
    return float(np.sqrt(abs(np.linalg.det(matrix[:2, :2]))))


def resizing(source: tuple[int, ...], target: tuple[int, ...]) -> Floats:
    """Map an image's points to where they lie once it is resized from one shape to another."""
    linear = np.diag([target[1] / source[1], target[0] / source[0]])
    return affine(linear, centre(source), centre(target))


def whole_film(shape: tuple[int, ...], size: int, orientation: Floats) -> Floats:
    """Map a film to the view that holds all of it, undistorted."""
    return affine(orientation * size / max(shape), centre(shape), centre((size, size)))


def align(
    source: Points, target: Points, *, mirrored: bool | None = None, weights: Floats | None = None
) -> Floats:
    """Fit the rotation, scale and shift that best lay `source` on `target`.

    With `mirrored` None, the fit also mirrors if that helps.
    """
    if mirrored is None:
        both = [align(source, target, mirrored=side, weights=weights) for side in (False, True)]
        return min(both, key=lambda matrix: np.square(apply(matrix, source) - target).sum())
    side = MIRROR if mirrored else np.eye(2)
    origin, goal = (np.average(points, axis=0, weights=weights) for points in (source, target))
    emphasis = 1 if weights is None else np.sqrt(weights)
    # As complex numbers, the best rotation is the angle of the points' inner product.
    start = emphasis * ((source - origin) @ side @ [1, 1j])
    end = emphasis * ((target - goal) @ [1, 1j])
    # Matching the spreads, unlike least squares, cannot shrink a poor fit to nothing.
    scale = np.linalg.norm(end) / max(float(np.linalg.norm(start)), 1e-6)
    linear = scale * turn(float(np.degrees(np.angle(np.vdot(start, end))))) @ side
    return affine(linear, origin, goal)


def nearest_orientation(matrix: Floats) -> Floats:
    nearest = max(ORIENTATIONS, key=lambda orientation: np.sum(orientation * matrix[:2, :2]))
    return np.asarray(nearest)


def inside(points: Points, shape: tuple[int, ...], *, margin: float = 0.0) -> np.ndarray:
    """Say which points lie on an image of this shape, or within `margin` pixels of it."""
    reach = np.array([shape[1], shape[0]]) / 2 + margin
    return np.asarray((np.abs(points - centre(shape)) <= reach).all(axis=-1))
