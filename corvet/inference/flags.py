"""The reasons for giving no number."""

from collections.abc import Iterator

import numpy as np

from corvet.domain.protocol import Protocol
from corvet.inference.calibration import Calibration
from corvet.inference.locate import LOST, Sighting
from corvet.io.images import spaces
from corvet.util.arrays import Floats, Points

MIN_LANDMARK_CONFIDENCE = 0.2  # for each landmark that an index uses
EDGE = 0.015  # of the points' extent: a landmark this near the edge may really lie beyond it

# The share by which an index may differ between looks. An unvalidated model is allowed more.
MAX_DRIFT, MAX_ROUGH_DRIFT = 0.06, 0.12

FLAGS = {
    "unreadable": "the file cannot be read as an image",
    "set_aside": "its tags say that it is another species, view or kind of image",
    "not_recognised": "the model does not recognise the anatomy",
    "classes_only": "the model was trained on classes alone",
    "several_patients": "the image shows more than one chest. Save each film as its own file",
    "not_counted": "the vertebrae could not be counted, as some are hidden, cut off or unclear",
    "uncertain_landmark": "a landmark that the index needs was not clearly found",
    "uncertain_region": "a region that the index needs was not clearly found",
    "outside_image": "something that the index needs lies at or past the edge of the image",
    "unstable": "repeated looks at the image gave different values",
    "implausible": "the value is outside the protocol's plausible range",
}


def recognised(looks: list[Sighting], calibration: Calibration) -> bool:
    return bool(np.mean([look.score for look in looks]) >= calibration.min_confidence)


def index_flags(
    name: str,
    points: Points,
    looks: list[Sighting],
    shape: tuple[int, ...],
    protocol: Protocol,
    calibration: Calibration,
) -> Iterator[str]:
    index = protocol.indices[name]
    needed = sorted({n for line in index.lengths + index.over for n in protocol.ends(line)})
    if unclear(looks, needed):
        yield "uncertain_landmark"
    if at_the_edge(points[needed], points, shape, EDGE):
        yield "outside_image"
    value = protocol.measure(points)[name]
    if drifts([[protocol.measure(look.points)[name]] for look in looks], value, calibration):
        yield "unstable"
    if implausible({name: value}, protocol):
        yield "implausible"


def unclear(looks: list[Sighting], needed: list[int]) -> bool:
    confidence = np.array([look.confidence[needed] for look in looks])
    return bool(confidence.min() < LOST or confidence.mean(0).min() < MIN_LANDMARK_CONFIDENCE)


def at_the_edge(needed: Points, all_points: Points, shape: tuple[int, ...], share: float) -> bool:
    margin = share * float(np.ptp(all_points, axis=0).max())
    return not spaces.inside(needed, shape, margin=-margin).all()


def drifts(by_look: list[list[float]], values: Floats | float, calibration: Calibration) -> bool:
    limit = MAX_DRIFT if calibration.validated else MAX_ROUGH_DRIFT
    return not (np.ptp(by_look, axis=0) <= limit * values).all()


def implausible(values: dict[str, float], protocol: Protocol) -> bool:
    ranges = {name: protocol.indices[name].plausible for name in values}
    return not all(low <= values[name] <= high for name, (low, high) in ranges.items())
