"""Reads: what each reader placed. They are only ever added, and a later one supersedes."""

import json
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Self

import numpy as np

from corvet.arrays import Points
from corvet.documents import Document, Record
from corvet.errors import CorvetError
from corvet.files import digest
from corvet.labels.annotation import Annotation, Shown
from corvet.names import UNNAMED_READER
from corvet.protocol.model import Protocol

NamedPoints = dict[str, tuple[float, float]]


def named(points: Points, protocol: Protocol) -> NamedPoints:
    return {name: (x, y) for name, (x, y) in zip(protocol.landmarks, points.tolist(), strict=True)}


def in_order(points: NamedPoints, protocol: Protocol) -> Points:
    if missing := [name for name in protocol.landmarks if name not in points]:
        raise CorvetError(
            f"The study has reads without {missing[0]}, which the protocol {protocol.name} needs. "
            "Put `protocol` in params.yaml back, or start a new study."
        )
    return np.array([points[name] for name in protocol.landmarks])


class Read(Document):
    number: int = 0  # its place in the order of arrival, from 1
    image: str = ""
    reader: str
    shown: Shown
    time: str | None
    points: NamedPoints

    @classmethod
    def of(cls, annotation: Annotation, protocol: Protocol, *, reader: str) -> Self:
        points = named(annotation.points, protocol)
        return cls(reader=reader, shown=annotation.shown, time=annotation.time, points=points)

    @property
    def blind(self) -> bool:
        """Whether it can count as an independent opinion. An unnamed one could be anybody's."""
        return self.shown != "prelabel" and self.reader != UNNAMED_READER

    @property
    def placed(self) -> list[tuple[str, float, float]]:
        """The points, to the precision that survives any file format."""
        return sorted((name, round(x, 2), round(y, 2)) for name, (x, y) in self.points.items())

    @property
    def id(self) -> str:
        """The same for a read that arrives twice, so that an old file cannot undo a correction."""
        return digest(json.dumps([self.image, self.reader, self.time, self.placed]))[:32]


class Reads(Record):
    reads: list[Read] = []


def histories(reads: Iterable[Read]) -> dict[tuple[str, str], list[Read]]:
    """The reads of each (image, reader), oldest first: by time if all give one, else by arrival."""
    grouped = defaultdict(list)
    for read in _without_since_named(sorted(reads, key=lambda read: read.number)):
        grouped[read.image, read.reader].append(read)
    for history in grouped.values():
        if len(history) > 1 and all(read.time for read in history):
            history.sort(key=_moment)
    return grouped


def _without_since_named(reads: list[Read]) -> list[Read]:
    """A file added again with --reader is the same read, and no second opinion."""
    unnamed = {read.image for read in reads if read.reader == UNNAMED_READER}
    named = {
        (read.image, *read.placed)
        for read in reads
        if read.image in unnamed and read.reader != UNNAMED_READER
    }
    return [r for r in reads if r.reader != UNNAMED_READER or (r.image, *r.placed) not in named]


def _moment(read: Read) -> datetime:
    moment = datetime.fromisoformat(read.time or "")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
