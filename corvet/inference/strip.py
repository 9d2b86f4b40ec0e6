"""The strip: a view along the spine, with the head to the left and the chest below."""

import numpy as np

from corvet.domain.protocol import COUNTED
from corvet.io.images import spaces
from corvet.util.arrays import Floats, Points

SHAPE = (128, 448)  # rows and columns: four vertebrae by fourteen
VERTEBRA = 32  # pixels
STRIDE = 4  # pixels to a cell of the disc finder's maps
MIDDLE = np.array([223.5, 79.5])  # the line's middle. The spinous processes need the room above.

# The finder tells this many discs before the first and after the last from those that are counted.
BEYOND = 2


def spine_axes(ends: Points, below: Floats) -> Floats:
    """One vertebra along the counted line and one toward `below`, a point in the chest, as rows."""
    along = (ends[1] - ends[0]) / COUNTED
    down = np.array([-along[1], along[0]])
    if down @ (below - ends[0]) < 0:
        down = -down
    return np.array([along, down])


def strip_view(ends: Points, below: Floats) -> Floats:
    """The map from film space to the strip along this line."""
    axes = spine_axes(ends, below)
    linear = VERTEBRA * axes / max(float(axes[0] @ axes[0]), 1e-6)
    return spaces.affine(linear, ends.mean(axis=0), MIDDLE)


def cell_centres(axis: int) -> Floats:
    """Return the centres of the finder's rows (axis 0) or columns (1), in the strip's pixels."""
    return (np.arange(SHAPE[axis] // STRIDE) + 0.5) * STRIDE - 0.5
