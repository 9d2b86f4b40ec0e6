"""Whole reads with their index values: what an audit looks at."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from corvet.domain.protocol import Protocol
from corvet.domain.read import Read, opinions


class Reading(NamedTuple):
    read: Read  # with nothing drawn, where a table gave only the values
    indices: dict[str, float]


def first_readings(reads: list[Read], protocol: Protocol) -> list[Reading]:
    """Each reader's first read and first repeat of each image, for a protocol of one kind."""
    first = opinions(reads, protocol, first=True)
    repeats = opinions(reads, protocol, first=True, purpose="repeat")
    return [Reading(read, read.indices(protocol)) for read in first + repeats]


def ratings(readings: Iterable[Reading], index: str) -> dict[str, dict[str, float]]:
    """By reader, then image."""
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for read, values in readings:
        if index in values:
            found[read.reader][read.image] = values[index]
    return dict(found)


def shared(readings: Iterable[Reading]) -> dict[str, list[Reading]]:
    """The images that have two or more."""
    found = defaultdict(list)
    for reading in sorted(readings, key=lambda one: one.read.reader):
        found[reading.read.image].append(reading)
    return {image: own for image, own in found.items() if len(own) > 1}
