"""Check one read's line along the spine against the disc spaces on its film."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from corvet.domain.miscount import line_length
from corvet.domain.protocol import COUNTED, Protocol
from corvet.domain.read import Read, in_order
from corvet.errors import BadFileError
from corvet.inference.card import DISCS_FILE
from corvet.io.images import spaces
from corvet.study.folder import Study
from corvet.study.starter_use import starter_digest
from corvet.util.arrays import Points
from corvet.util.files import digest

if TYPE_CHECKING:
    from corvet.inference.counting import Count, DiscFinder
    from corvet.io.images.film import Film

SLIP = 0.6  # vertebrae more or fewer than there should be, past which a line is miscounted
SHORTEST = 72  # pixels: on a shorter line, a disc space is hardly a pixel wide

# In vertebrae. Discs that lie further from the line than this say too little of what it spans.
BESIDE = 1.5
BEYOND = 2.5


def checks_counts(study: Study) -> bool:
    protocol = study.protocol
    return bool(study.params.readers.check_counts and protocol.spine and protocol.landmarks)


class CountCheck:
    """Counts vertebrae. ONNX Runtime and the disc finder load only when they are needed."""

    def __init__(self, study: Study) -> None:
        self._study, self._protocol = study, study.protocol

    def applies_to(self, read: Read) -> bool:
        if not checks_counts(self._study) or not read.points or read.confirmed:
            return False
        return line_length(read, self._protocol) >= SHORTEST

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that an answer depends on, besides the read and its film."""
        protocol = self._protocol.model_dump_json(include={"spine", "landmarks"})
        return digest(starter_digest(self._study), self._study.code_digest(__name__), protocol)[:32]

    @cached_property
    def finder(self) -> DiscFinder:
        from corvet.inference.counting import DiscFinder
        from corvet.inference.runtime import open_network

        if not (path := self._study.starter / DISCS_FILE).is_file():
            raise BadFileError(
                path,
                "is missing, so the readers' counts cannot be checked. In params.yaml, mend "
                "`starter` or set readers.check_counts to false",
            )
        return DiscFinder(open_network(path))

    def film(self, image: str) -> Film:
        from corvet.io.images.decode import decode
        from corvet.io.images.film import Film

        return Film(decode(self._study.image(image)).pixels)

    def miscount(self, film: Film, read: Read) -> int | None:
        """Return the whole vertebrae that the line spans, if that is clearly the wrong number."""
        span = self.span(film, read)
        return round(span) if span is not None and abs(span - COUNTED) > SLIP else None

    def span(self, film: Film, read: Read) -> float | None:
        """Count the vertebrae along the line, or return None if its discs are not plain to see."""
        points = _head_first(in_order(read.points, self._protocol), self._protocol)
        ends, below = self._protocol.along_the_spine(points)
        count = self.finder.count(film, ends, below)
        return count.span(ends) if count.clear and _runs_along(count, ends) else None


def _head_first(points: Points, protocol: Protocol) -> Points:
    """Swap the ends of a line drawn from the tail, since the disc finder counts from the head."""
    if not (protocol.spine and protocol.sketch):
        return points
    sketch = in_order(protocol.sketch, protocol)
    ends = protocol.ends(protocol.spine.line)
    swapped = points.copy()
    swapped[ends] = points[ends[::-1]]

    def misfit(way: Points) -> float:
        way = protocol.ordered(way)
        return float(np.linalg.norm(spaces.apply(spaces.align(way, sketch), way) - sketch))

    return min(points, swapped, key=misfit)


def _runs_along(count: Count, ends: Points) -> bool:
    first, last = count.ends
    x, y = (last - first) / np.linalg.norm(last - first)
    beside = np.abs((ends - first) @ [-y, x]).max() / count.vertebra
    return beside <= BESIDE and all(-BEYOND <= count.place(end) <= COUNTED + BEYOND for end in ends)
