"""One label an image, from its readers' latest reads."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from corvet.documents import Document, Record
from corvet.labels.reads import NamedPoints, Read, histories, in_order, named
from corvet.names import UNNAMED_READER
from corvet.protocol.model import Protocol

# Readers who draw a line in opposite directions agree on its length, yet their mean has none.
MIN_KEPT_LENGTH = 0.75


class Label(Document):
    points: NamedPoints  # the mean of the readers' points
    indices: dict[str, float]  # the mean of the readers' values
    readers: list[str]
    disputed: bool
    oldest_read: int = 0  # the number of the earliest read in it
    blind_reads: int = 0


class Labels(Record):
    labels: dict[str, Label] = {}


def consensus(reads: Iterable[Read], protocol: Protocol) -> Labels:
    latest = defaultdict(list)
    for (image, _), history in sorted(histories(reads).items()):
        latest[image].append(history[-1])
    return Labels(labels={image: _label(reads, protocol) for image, reads in latest.items()})


def _label(reads: list[Read], protocol: Protocol) -> Label:
    # A later named read may be the same person's correction, so it replaces an unnamed one.
    newest = max(read.number for read in reads)
    reads = [read for read in reads if read.reader != UNNAMED_READER or read.number == newest]
    placed = [protocol.ordered(in_order(read.points, protocol)) for read in reads]
    mean = sum(placed[1:], placed[0]) / len(placed)
    measured = [protocol.measure(points) for points in placed]
    values = {name: [one[name] for one in measured] for name in protocol.indices}
    apart = any(
        round(max(values[name]) - min(values[name]), 9) > (index.dispute_tolerance or np.inf)
        for name, index in protocol.indices.items()
    )
    crossed = len(placed) > 1 and any(
        protocol.length(mean, (line,))
        < MIN_KEPT_LENGTH * min(protocol.length(points, (line,)) for points in placed)
        for line in protocol.lines
    )
    return Label(
        points=named(mean, protocol),
        indices={name: sum(each) / len(each) for name, each in values.items()},
        readers=[read.reader for read in reads],
        disputed=apart or crossed,
        oldest_read=min(read.number for read in reads),
        blind_reads=sum(read.blind for read in reads),
    )
