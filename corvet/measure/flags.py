"""The reasons for giving no number."""

from collections.abc import Iterator

import numpy as np

from corvet.arrays import Points
from corvet.images import spaces
from corvet.measure.calibration import Calibration
from corvet.measure.locate import LOST, Sighting
from corvet.protocol.model import Protocol

MIN_LANDMARK_CONFIDENCE = 0.2  # of each landmark that an index uses
EDGE = 0.015  # of the points' extent: a landmark this near the edge may really lie beyond it

# Of an index between the close looks, as a share of it. An unvalidated model's value is only rough.
MAX_DRIFT, MAX_ROUGH_DRIFT = 0.06, 0.12

FLAGS = {
    "unreadable": "the file cannot be read as an image",
    "not_recognised": "the model does not recognise the anatomy",
    "classes_only": "the model was trained on classes alone",
    "uncertain_landmark": "a landmark that the index needs was not clearly found",
    "outside_image": "a landmark that the index needs lies at or past the edge of the image",
    "unstable": "repeated looks at the image gave different values",
    "implausible": "the value is outside the protocol's plausible range",
}


def flags(
    points: Points,
    looks: list[Sighting],
    shape: tuple[int, ...],
    protocol: Protocol,
    calibration: Calibration,
) -> Iterator[str]:
    confidence = np.mean([look.confidence for look in looks], axis=0)
    if confidence.mean() < calibration.min_confidence:
        yield "not_recognised"
        return
    needed = sorted({n for line in protocol.lines for n in protocol.ends(line)})
    guessed = any(look.confidence[needed].min() < LOST for look in looks)
    if guessed or confidence[needed].min() < MIN_LANDMARK_CONFIDENCE:
        yield "uncertain_landmark"
    margin = EDGE * float(np.ptp(points, axis=0).max())
    if not spaces.inside(points[needed], shape, margin=-margin).all():
        yield "outside_image"
    values = protocol.measure(points)
    drift = MAX_DRIFT if calibration.validated else MAX_ROUGH_DRIFT
    each = [list(protocol.measure(look.points).values()) for look in looks]
    if not (np.ptp(each, axis=0) <= drift * np.array(list(values.values()))).all():
        yield "unstable"
    ranges = {name: index.plausible for name, index in protocol.indices.items()}
    if not all(low <= values[name] <= high for name, (low, high) in ranges.items()):
        yield "implausible"
