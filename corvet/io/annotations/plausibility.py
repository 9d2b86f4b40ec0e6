"""The one check of a drawn read: that its marks could be the anatomy which they are named for.

It allows for what is dealt with later: a film that is turned or mirrored, an axis that is drawn
backwards, and a line along the spine that spans a vertebra too many or too few.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from corvet.domain.measurement import Outlines
from corvet.domain.protocol import Line, Protocol
from corvet.domain.read import Drawing, as_arrays, in_order
from corvet.io.annotations.likeness import cross, misfits, renamings, reversals, skew, swaps
from corvet.util.arrays import Floats, Points

MAX_MISFIT = 0.5  # Real dogs reach 0.31, or 0.43 with a count that is two vertebrae out.
MAX_SKEW = 25  # degrees by which a right angle may be missed

SKEW_WEIGHT = 0.25  # the misfit that a radian of skew adds


class Margin(NamedTuple):
    """How much better other names must fit: the share of the misfit left, and the gain."""

    share: float
    gain: float

    def is_met(self, misfit: Floats | float, than: float) -> np.ndarray:
        return np.asarray(misfit < min(self.share * than, than - self.gain))


CLEAR_POINTS, CLEAR_REGIONS = Margin(0.7, 0.1), Margin(0.4, 0.1)  # A read is refused at these,
LIKELY, BACKWARDS = Margin(0.8, 0.05), Margin(0.6, 0.1)  # and gets a note at these.

UNFIT = "the points do not fit the protocol's sketch"
UNSURE = "The signs are weak, so the read is kept. Look at it, and correct it if that is so"
RENAME = "Check that each point has its own name, and that they are listed in the right order"


class Finding(NamedTuple):
    fault: str = ""  # why the read must be refused, and the fix
    doubt: str = ""  # about a read that is kept, since its slip is unsure or changes no index


def examined(drawing: Drawing, protocol: Protocol) -> Finding:
    """Check a drawing's points, and its regions if it has them all."""
    findings = []
    if drawing.points:
        findings.append(_of_points(in_order(drawing.points, protocol), protocol))
    if drawing.regions and drawing.regions.keys() >= protocol.regions.keys():
        findings.append(_of_regions(as_arrays(drawing.regions), protocol))
    return max(findings, default=Finding())


def _of_points(points: Points, protocol: Protocol) -> Finding:
    if problem := _out_of_shape(points, protocol):
        return Finding(f"{UNFIT}, as {problem}. {RENAME}")
    if problem := _implausible(protocol.measure(points), protocol):
        return Finding(f"{problem}. Check each point's place and name")
    return _against_the_sketch(points, protocol) if protocol.sketch else Finding()


def _implausible(values: dict[str, float], protocol: Protocol) -> str | None:
    for name, value in values.items():
        index = protocol.indices[name]
        low, high = index.plausible
        if not low <= round(value, 9) <= high:
            return f"its {index.title} of {value:.4g} is outside the plausible {low:g} to {high:g}"
    return None


def _out_of_shape(points: Points, protocol: Protocol) -> str | None:
    """Name a right angle that is missed, or two axes that cross in the sketch and not here."""
    for line, other in _right_angles(protocol):
        degrees = np.degrees(skew(points, protocol.ends(line), protocol.ends(other)))
        if degrees > MAX_SKEW:
            named = f"the lines from {line[0]} to {line[1]} and from {other[0]} to {other[1]}"
            return f"{named} are {degrees:.0f} degrees from square"
    for first, second in combinations(protocol.axes, 2):
        ends = [protocol.ends(protocol.axes[name]) for name in (first, second)]
        if cross(*in_order(protocol.sketch, protocol)[ends]) and not cross(*points[ends]):
            return f"{first} and {second} do not cross"
    return None


def _right_angles(protocol: Protocol) -> list[tuple[Line, Line]]:
    return [(rule.line, rule.to) for rule in protocol.constraints if rule.kind == "right_angle"]


def _misfits(drawings: Points, protocol: Protocol) -> Floats:
    total = misfits(drawings, in_order(protocol.sketch, protocol))
    for line, other in _right_angles(protocol):
        total += SKEW_WEIGHT * skew(drawings, protocol.ends(line), protocol.ends(other))
    return total


def _against_the_sketch(points: Points, protocol: Protocol) -> Finding:
    names, ways = np.array(list(protocol.landmarks)), reversals(protocol)
    own = _misfits(points[ways], protocol)
    misfit = float(own.min())
    rivals = ways[own.argmin()][renamings(len(names))]
    others = _misfits(points[rivals], protocol)
    likely = np.flatnonzero(LIKELY.is_met(others, misfit))
    doubt = ""
    for at in likely[others[likely].argsort()]:
        if not _out_of_shape(points[rivals[at]], protocol):
            moved = min((names[rivals[at] != way].tolist() for way in ways), key=len)
            doubt = f"{', '.join(moved[:-1])} and {moved[-1]} seem to be under the wrong names"
            if CLEAR_POINTS.is_met(others[at], misfit):
                return Finding(f"{UNFIT}, as {doubt}. {RENAME}")
            break
    if misfit > MAX_MISFIT:
        return Finding(f"{UNFIT}. {RENAME}")
    if doubt:
        return Finding(doubt=f"{doubt}. {UNSURE}")
    # The label puts the ends of these lines in order by itself.
    mended = [rule.line for rule in protocol.constraints if rule.kind == "same_direction"]
    for line in protocol.axes.values():
        start = protocol.ends(line)[0]
        forwards = float(own[ways[:, start] == start].min())
        if line not in mended and BACKWARDS.is_met(misfit, forwards):
            return Finding(doubt=_harmless_swap(*line))
    return Finding()


def _of_regions(outlines: Outlines, protocol: Protocol) -> Finding:
    names, values = list(protocol.regions), _region_indices(outlines, protocol)
    implausible = _implausible(values, protocol)
    drawn = np.array([_place_and_size(outlines[name]) for name in names])
    own, doubt = _region_misfit(drawn, protocol), ""
    for order in swaps(len(names)):
        misfit = _region_misfit(drawn[order], protocol)
        if not (implausible or LIKELY.is_met(misfit, own)):
            continue
        first, second = (names[at] for at in np.flatnonzero(order != np.arange(len(names))))
        swapped = {**outlines, first: outlines[second], second: outlines[first]}
        new_values = _region_indices(swapped, protocol)
        mends_the_index = implausible and not _implausible(new_values, protocol)
        if np.allclose(list(new_values.values()), list(values.values())):
            doubt = doubt or _harmless_swap(first, second)
        elif mends_the_index or CLEAR_REGIONS.is_met(misfit, own):
            sign = implausible or "the regions do not fit the protocol's sketch"
            key = ", ".join(f"{name} {number}" for number, name in enumerate(names, 1))
            return Finding(
                f"{sign}, and {first} and {second} seem to be swapped. "
                f"Give each its own name, or in one mask its own number ({key})"
            )
        else:
            doubt = f"{first} and {second} seem to be swapped. {UNSURE}"
    if implausible:
        return Finding(f"{implausible}. Check each region's outline and name")
    return Finding(doubt=doubt)


def _region_indices(outlines: Outlines, protocol: Protocol) -> dict[str, float]:
    """Compute the indices that do not depend on how the film was framed or scaled."""
    values = protocol.measure_sizes(protocol.sizes(outlines), ())
    return {name: value for name, value in values.items() if protocol.is_scale_free(name)}


def _place_and_size(outline: Points) -> tuple[float, float, float]:
    import cv2  # slow to load

    (x, y), radius = cv2.minEnclosingCircle(outline.astype(np.float32))
    return x, y, 2 * radius


def _region_misfit(drawn: Floats, protocol: Protocol) -> float:
    """Compare the regions' places and sizes with the sketch. With no sketch, all fit alike."""
    if not protocol.region_sketch:
        return 0
    sketch = np.array([protocol.region_sketch[name] for name in protocol.regions])
    return float(misfits(drawn[:, :2], sketch[:, :2]) + np.log(drawn[:, 2] / sketch[:, 2]).std())


def _harmless_swap(first: str, second: str) -> str:
    return (
        f"{first} and {second} seem to be swapped. That changes no index, so the read is kept, "
        "but a model would learn the slip. If they are swapped, correct the read"
    )
