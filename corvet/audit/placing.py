"""Compare where the readers put each landmark."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from corvet.audit.reader_bias import Finding
from corvet.audit.readings import Reading
from corvet.domain.protocol import Protocol
from corvet.domain.read import in_order
from corvet.util.arrays import Points
from corvet.util.documents import Document

SLIP = 0.6  # ticks: an end this far along the line from every other reader's is miscounted


class Distance(Document):
    """How far apart readers put a landmark. A unit is the main index's: for VHS, a vertebra."""

    landmark: str
    pairs: int
    pixels: float
    units: float
    units_95: float  # the 95th percentile


def distances(shared: dict[str, list[Reading]], protocol: Protocol) -> list[Distance]:
    pairs = [
        pair
        for readings in shared.values()
        for pair in combinations(_placed(readings, protocol).values(), 2)
    ]
    if not pairs:
        return []
    pixels = np.array([np.linalg.norm(a - b, axis=1) for a, b in pairs])
    units = pixels / [[(protocol.unit(a) + protocol.unit(b)) / 2] for a, b in pairs]
    return [
        Distance(
            landmark=name,
            pairs=len(pairs),
            pixels=in_pixels.mean(),
            units=in_units.mean(),
            units_95=np.percentile(in_units, 95),
        )
        for name, in_pixels, in_units in zip(protocol.landmarks, pixels.T, units.T, strict=True)
    ]


def miscounts(shared: dict[str, list[Reading]], protocol: Protocol) -> Iterator[Finding]:
    if not protocol.main.ticks:
        return
    slips = defaultdict(list)
    totals: Counter[str] = Counter()
    doubtful = set()
    for image, readings in shared.items():
        placed = _placed(readings, protocol)
        totals.update(placed.keys())
        for slip in _slips(placed, protocol):
            slips[slip].append(image)
            if len(placed) == 2:
                doubtful.add(slip)
    for slip, images in sorted(slips.items()):
        reader, landmark, direction = slip
        text = f"{reader} puts {landmark} about a vertebra {direction}"
        text += f" on {len(images)} of {totals[reader]} shared images."
        if slip in doubtful:
            text += " Where only two read it, the other may be long."
        yield Finding(reader=reader, kind="miscount", text=text, images=images)


def _slips(placed: dict[str, Points], protocol: Protocol) -> Iterator[tuple[str, str, str]]:
    (line,) = protocol.main.over
    span = max((protocol.vector(points, line) for points in placed.values()), key=np.linalg.norm)
    ticks = span * protocol.main.scale / (span @ span)
    for landmark, end, outward in zip(line, protocol.ends(line), (-1, 1), strict=True):
        reach = {reader: outward * points[end] @ ticks for reader, points in placed.items()}
        for reader, position in reach.items():
            others = sorted(value for name, value in reach.items() if name != reader)
            if others[-1] - others[0] >= SLIP:
                continue
            if position < others[0] - SLIP:
                yield reader, landmark, "short"
            elif position > others[-1] + SLIP and len(others) > 1:
                yield reader, landmark, "long"


def _placed(readings: list[Reading], protocol: Protocol) -> dict[str, Points]:
    return {read.reader: protocol.ordered(in_order(read.points, protocol)) for read, _ in readings}
