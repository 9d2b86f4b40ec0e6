"""The check that a read's points pass in every format."""

import numpy as np

from corvet.arrays import Points
from corvet.protocol.model import Protocol

MAX_COORDINATE = 1_000_000


def unmeasurable(points: Points, protocol: Protocol) -> str | None:
    """Why no index can be computed from these points, with the fix; None where all can."""
    for name, point in zip(protocol.landmarks, points, strict=True):
        if not np.all(np.abs(point) <= MAX_COORDINATE):
            return (
                f"{name} at ({point[0]:g}, {point[1]:g}) is not a place in pixels. Place it again"
            )
    for line in protocol.lines:
        if protocol.length(points, (line,)) < 1e-9:
            return f"{line[0]} and {line[1]} are at one place, a length of zero. Place them again"
    return None
