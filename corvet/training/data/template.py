"""The mean shape of the training labels, which defines the close view."""

import numpy as np

from corvet.io.images import spaces
from corvet.util.arrays import Points

FILL = 0.72  # the share of the view's side that the shape spans; the rest is context


def mean_shape(labels: list[Points], size: int) -> Points:
    """The labels' average in view space, lying as most of the films do."""
    shape = labels[0]
    for _ in range(3):
        shape = np.mean(
            [spaces.apply(spaces.align(label, shape), label) for label in labels], axis=0
        )
    poses = [spaces.align(shape, label) for label in labels]
    orientations = np.array([spaces.nearest_orientation(pose) for pose in poses])
    kinds, counts = np.unique(orientations, axis=0, return_counts=True)
    usual = (orientations == kinds[counts.argmax()]).all(axis=(1, 2))
    turns = [pose[:2, :2] / spaces.zoom(pose) for pose in poses]
    shape = shape @ np.mean(turns, axis=0, where=usual[:, None, None]).T
    low, high = shape.min(axis=0), shape.max(axis=0)
    scale = FILL * size / (high - low).max()
    return np.asarray((shape - (low + high) / 2) * scale + spaces.centre((size, size)))
