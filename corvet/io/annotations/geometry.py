"""Check a read's points and outlines, whatever format they came in."""

import numpy as np

from corvet.domain.protocol import Protocol
from corvet.domain.read import Read, as_arrays
from corvet.io.images import spaces
from corvet.io.tables import name_key, quoted
from corvet.util.arrays import Outline, Points

MAX_COORDINATE = 1_000_000
MIN_AREA = 9  # square pixels
FRAME_MARGIN = 1.5  # tools differ by a pixel on where the image starts


def unmeasurable(points: Points, protocol: Protocol) -> str | None:
    """Say why no index can be computed from these points, and the fix. None if all is well."""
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
    """Say why an outline cannot stand for a region, and the fix. None if all is well."""
    import cv2  # slow to load

    from corvet.io.images.outlines import enclosed

    if not np.all(np.abs(outline) <= MAX_COORDINATE):
        return f"{region} has a corner that is not a place in pixels. Draw it again"
    area = cv2.contourArea(outline.astype(np.float32))
    filled_area = enclosed(outline)
    if filled_area < MIN_AREA:
        return f"{region} covers under {MIN_AREA} pixels. Draw it in the image's own pixels"
    if abs(area - filled_area) > 0.05 * filled_area:
        return f"the outline of {region} crosses itself. Draw it again"
    return None


def off_the_film(read: Read, shape: tuple[int, int]) -> str | None:
    """Say why a read does not fit a film of this shape, and the fix. None if all is well."""
    size = f"{shape[1]} x {shape[0]}"
    if read.shape and read.shape != shape:
        drawn = f"{read.shape[1]} x {read.shape[0]}"
        return f"drawn on {drawn} pixels, and the image is {size}. Save it at the image's own size"
    for name, outline in as_arrays(read.regions).items():
        if not spaces.inside(outline, shape, margin=FRAME_MARGIN).all():
            return f"{name} runs outside the image. Draw it again"
    if not read.points:
        return None
    points = np.array(list(read.points.values()))
    within = spaces.inside(points, shape, margin=FRAME_MARGIN)
    if not within.all():
        name = list(read.points)[within.argmin()]
        return f"{name} lies outside the image, which is {size}. Give points in its own pixels"
    if np.ptp(points, axis=0).max() <= 1:
        return "the points span one pixel at most. Give pixels, not fractions"
    return None


def region_named(text: str, protocol: Protocol) -> str:
    for name in protocol.regions:
        if name_key(name) == name_key(text):
            return name
    raise ValueError(
        f"{quoted(text)} is not a region of the protocol {protocol.name}. "
        f"Name it one of: {', '.join(protocol.regions) or 'none, as it has no regions'}"
    )
