"""The checks that a read's points and outlines pass in every format."""

import numpy as np

from corvet.arrays import Outline, Points
from corvet.protocol.model import Protocol
from corvet.tables import name_key, quoted

MAX_COORDINATE = 1_000_000
MIN_AREA = 9  # square pixels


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


def unusable(outline: Outline, region: str) -> str | None:
    """Why an outline cannot stand for a region, with the fix; None where it can."""
    import cv2  # slow to load

    from corvet.images.outlines import enclosed

    if not np.all(np.abs(outline) <= MAX_COORDINATE):
        return f"{region} has a corner that is not a place in pixels. Draw it again"
    area, inside = cv2.contourArea(outline.astype(np.float32)), enclosed(outline)
    if inside < MIN_AREA:
        return f"{region} covers under {MIN_AREA} pixels. Draw it in the image's own pixels"
    if abs(area - inside) > 0.05 * inside:
        return f"the outline of {region} crosses itself. Draw it again"
    return None


def region_named(text: str, protocol: Protocol) -> str:
    for name in protocol.regions:
        if name_key(name) == name_key(text):
            return name
    raise ValueError(
        f"{quoted(text)} is not a region of the protocol {protocol.name}. "
        f"Name it one of: {', '.join(protocol.regions) or 'none, as it has no regions'}"
    )
