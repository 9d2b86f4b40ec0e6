"""Pair whole reads with their index values, which is what an audit looks at."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from corvet.domain.protocol import Protocol
from corvet.domain.read import Read, opinions


class Reading(NamedTuple):
    read: Read  # with nothing drawn, where a table gave only the values
    indices: dict[str, float]


def first_readings(reads: list[Read], protocol: Protocol) -> list[Reading]:
    """Take each reader's first read and first repeat of each image. `protocol` is of one kind."""
    first = opinions(reads, protocol, first=True)
    repeats = opinions(reads, protocol, first=True, purpose="repeat")
    return [Reading(read, read.indices(protocol)) for read in first + repeats]


def ratings(readings: Iterable[Reading], index: str) -> dict[str, dict[str, float]]:
    """Arrange an index's values by reader, then image."""
    by_reader: dict[str, dict[str, float]] = defaultdict(dict)
    for read, values in readings:
        if index in values:
            by_reader[read.reader][read.image] = values[index]
    return dict(by_reader)


def shared(readings: Iterable[Reading]) -> dict[str, list[Reading]]:
    """Group the readings by image, keeping the images that have two or more."""
    by_image = defaultdict(list)
    for reading in sorted(readings, key=lambda reading: reading.read.reader):
        by_image[reading.read.image].append(reading)
    return {image: group for image, group in by_image.items() if len(group) > 1}


def shared_values(readings: Iterable[Reading], index: str) -> dict[str, dict[str, float]]:
    """Arrange an index's values on the shared images by image, then reader."""
    return {
        image: {read.reader: values[index] for read, values in group}
        for image, group in shared(readings).items()
    }
