"""Reads: what each reader drew. They are only ever added, and a later one supersedes."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from datetime import UTC, datetime
from operator import attrgetter
from typing import Self

import numpy as np
from pydantic import Field

from corvet.domain.annotation import Annotation, Purpose, Rejection, Shown
from corvet.domain.names import UNNAMED_READER
from corvet.domain.protocol import Protocol
from corvet.errors import CorvetError
from corvet.util.arrays import Outline, Points
from corvet.util.documents import Document, Record
from corvet.util.files import digest

NamedPoints = dict[str, tuple[float, float]]
NamedOutlines = dict[str, list[tuple[float, float]]]
Subject = tuple[str, str, str, Purpose]  # the image, the reader, any region and the purpose


def named(points: Points, protocol: Protocol) -> NamedPoints:
    return {name: (x, y) for name, (x, y) in zip(protocol.landmarks, points.tolist(), strict=True)}


def named_outlines(outlines: Mapping[str, Outline]) -> NamedOutlines:
    return {name: [(x, y) for x, y in outline.tolist()] for name, outline in outlines.items()}


def as_arrays(outlines: NamedOutlines) -> dict[str, Outline]:
    return {name: np.array(outline) for name, outline in outlines.items()}


def in_order(points: NamedPoints, protocol: Protocol) -> Points:
    if missing := [name for name in protocol.landmarks if name not in points]:
        raise CorvetError(
            f"The study has reads without {missing[0]}, which the protocol {protocol.name} needs. "
            "Put `protocol` in params.yaml back, or start a new study."
        )
    return np.array([points[name] for name in protocol.landmarks])


class Drawing(Document):
    points: NamedPoints = {}
    regions: NamedOutlines = {}


class Read(Drawing):
    """One reader's landmarks, rejection or region. Regions come singly, as mask files do."""

    number: int = 0  # its place in the order of arrival, from 1
    image: str = ""
    reader: str
    shown: Shown
    time: str | None
    shape: tuple[int, ...] | None = None  # of the image that it was drawn on
    purpose: Purpose = "read"
    untouched: bool = False
    rejected: Rejection | None = None
    # These are written only where set, since the store knows a file's row again by its text.
    confirmed: bool = Field(default=False, exclude_if=lambda confirmed: not confirmed)
    shown_inferred: bool = Field(default=False, exclude_if=lambda inferred: not inferred)
    corrections: int = Field(default=0, exclude_if=lambda count: not count)  # made to `shown`

    @classmethod
    def of(
        cls, annotation: Annotation, protocol: Protocol, *, reader: str, image: str = ""
    ) -> Self:
        region, drawn = annotation.region, annotation.points
        return cls(
            image=image,
            reader=reader,
            shown=annotation.shown,
            time=annotation.time,
            points={} if region or annotation.rejected else named(drawn, protocol),
            regions=named_outlines({region: drawn}) if region else {},
            shape=annotation.shape,
            purpose=annotation.purpose,
            untouched=annotation.untouched,
            shown_inferred=annotation.shown_inferred,
            rejected=annotation.rejected,
            confirmed=annotation.confirmed and not (region or annotation.rejected),
        )

    def indices(self, protocol: Protocol) -> dict[str, float]:
        if self.points:
            return protocol.measure(in_order(self.points, protocol))
        return protocol.measure_sizes(protocol.sizes(as_arrays(self.regions)), self.shape or ())

    @property
    def subject(self) -> Subject:
        """What was read, by whom and why. A later read of the same subject supersedes this one."""
        region = "-" if self.rejected else "".join(self.regions)
        return self.image, self.reader, region, self.purpose

    @property
    def assisted(self) -> bool:
        return self.shown == "prelabel"

    @property
    def blind(self) -> bool:
        """Whether it can count as an independent opinion. An unnamed one could be anybody's."""
        return not self.assisted and self.reader != UNNAMED_READER

    @property
    def placed(self) -> list[tuple[str, float, float]]:
        """The points, to the precision that survives any file format."""
        corners = [(name, point) for name, outline in self.regions.items() for point in outline]
        drawn = [*self.points.items(), *corners]
        return sorted((name, round(x, 2), round(y, 2)) for name, (x, y) in drawn)

    @property
    def id(self) -> str:
        """A hash of the content, so that an old file that arrives again undoes no correction."""
        content = [*self.subject, self.time, self.placed, self.rejected]
        if self.confirmed:
            content.append("confirmed")
        return digest(json.dumps(content))[:32]


class Reads(Record):
    reads: list[Read] = []


def opinions(
    reads: Iterable[Read], protocol: Protocol, *, first: bool, purpose: Purpose = "read"
) -> list[Read]:
    """List each reader's first or latest whole read of each image. The protocol has one kind."""
    parts: dict[tuple[str, str], dict[str, Read]] = defaultdict(dict)
    relevant = (
        r for r in reads if r.purpose == purpose and (r.points if protocol.landmarks else r.regions)
    )
    for (image, reader, region, _), history in sorted(histories(relevant).items()):
        parts[image, reader][region] = history[0 if first else -1]
    wanted = list(protocol.regions) or [""]
    whole = (by_region for by_region in parts.values() if by_region.keys() >= set(wanted))
    return [_joined([by_region[name] for name in wanted]) for by_region in whole]


def rejections(reads: Iterable[Read], purpose: Purpose) -> list[Read]:
    """List the rejections that are their reader's last word on the image."""
    relevant = (read for read in reads if read.purpose == purpose)
    return [r for r in last_words(relevant, attrgetter("image", "reader")) if r.rejected]


def last_words(reads: Iterable[Read], key: Callable[[Read], Hashable]) -> list[Read]:
    grouped = defaultdict(list)
    for read in reads:
        grouped[key(read)].append(read)
    return [oldest_first(group)[-1] for group in grouped.values()]


def _joined(reads: list[Read]) -> Read:
    """Join regions into one read. It is as old as its oldest part, and blind only if all are."""
    if len(reads) == 1:
        return reads[0]
    regions = {name: outline for read in reads for name, outline in read.regions.items()}
    update = {"regions": regions, "number": min(read.number for read in reads)}
    update["untouched"] = all(read.untouched for read in reads)
    return min(reads, key=lambda read: read.blind).model_copy(update=update)


def histories(reads: Iterable[Read]) -> dict[Subject, list[Read]]:
    grouped = defaultdict(list)
    for read in _without_since_named(list(reads)):
        grouped[read.subject].append(read)
    return {subject: oldest_first(history) for subject, history in grouped.items()}


def oldest_first(reads: list[Read]) -> list[Read]:
    """Sort the reads by time if all give one, and otherwise by arrival."""
    arrived = sorted(reads, key=lambda read: read.number)
    return sorted(arrived, key=moment) if reads[1:] and all(r.time for r in reads) else arrived


def _without_since_named(reads: list[Read]) -> list[Read]:
    """Drop an unnamed read whose file was added again with --reader. It is no second opinion."""
    unnamed = {read.image for read in reads if read.reader == UNNAMED_READER}
    named = {
        (read.image, *read.placed)
        for read in reads
        if read.image in unnamed and read.reader != UNNAMED_READER
    }
    return [r for r in reads if r.reader != UNNAMED_READER or (r.image, *r.placed) not in named]


def moment(read: Read) -> datetime:
    time = datetime.fromisoformat(read.time or "")
    return time if time.tzinfo else time.replace(tzinfo=UTC)
