"""Audit the readers on their first reads, before any correction."""

import heapq
from collections.abc import Iterator

from corvet.audit.overlaps import Overlap, overlaps
from corvet.audit.placing import Distance, distances, miscounts
from corvet.audit.reader_bias import Finding, ReaderBias, findings, reader_biases
from corvet.audit.readings import Reading, first_readings, ratings, shared, shared_values
from corvet.domain.protocol import Kind, Protocol
from corvet.domain.read import Read
from corvet.stats.agreement import Agreement, Pair, Ratings, agreement
from corvet.stats.kappa import Kappa, kappas
from corvet.util.documents import Document, Record

WORST = 6


class Disagreement(Document):
    image: str
    values: dict[str, float]  # by reader


class Audit(Document):
    """The audit of one kind of label. Every figure but `indices` is of its first index."""

    round: int = 1
    after_read: int = 0  # where this round begins
    last_read: int = 0
    excluded: dict[str, str] = {}
    indices: dict[str, Agreement] = {}
    # Reads that began from the same pre-label agree because of it, so each sort is audited apart.
    blind: Agreement | None = None
    assisted: Agreement | None = None
    within: list[Pair] = []  # each reader's repeats, against their first reads
    kappas: list[Kappa] = []
    landmarks: list[Distance] = []
    overlaps: list[Overlap] = []
    readers: list[ReaderBias] = []
    findings: list[Finding] = []
    worst: list[Disagreement] = []


class Audits(Record):
    kinds: dict[Kind, Audit] = {}


def judged(
    reads: list[Read], protocol: Protocol, *, after: int, excluded: dict[str, str]
) -> list[Reading]:
    return first_readings(
        [read for read in reads if read.number > after and read.reader not in excluded], protocol
    )


def audit(
    reads: list[Read], protocol: Protocol, *, round_starts: list[int], excluded: dict[str, str]
) -> Audit:
    start = max(round_starts, default=0)
    result = examine(judged(reads, protocol, after=start, excluded=excluded), protocol)
    last = max((read.number for read in reads), default=0)
    return result.model_copy(
        update={
            "round": len(round_starts) + 1,
            "after_read": start,
            "last_read": last,
            "excluded": excluded,
        }
    )


def examine(readings: list[Reading], protocol: Protocol | None) -> Audit:
    """Audit one kind of label. `protocol` is None for ratings of an index that none defines."""
    first = [reading for reading in readings if reading.read.purpose == "read"]
    repeats = [reading for reading in readings if reading.read.purpose == "repeat"]
    names = list(dict.fromkeys(name for reading in first for name in reading.indices))
    if not names:
        return Audit()
    indices = {name: agreement(ratings(first, name)) for name in names}
    main = names[0]
    index = protocol.indices.get(main) if protocol else None
    first = [reading for reading in first if main in reading.indices]
    values = ratings(first, main)
    blind = _independent(first)
    assisted = [reading for reading in first if reading.read.shown == "prelabel"]
    placed = shared(reading for reading in first if reading.read.points)
    readers = reader_biases(first, main)
    return Audit(
        indices=indices,
        blind=indices[main] if len(blind) == len(first) else agreement(ratings(blind, main)),
        assisted=agreement(ratings(assisted, main)) if assisted else None,
        within=list(_within(values, ratings(repeats, main))),
        kappas=list(kappas(values, index.classes.number)) if index and index.classes else [],
        landmarks=distances(placed, protocol) if protocol else [],
        overlaps=overlaps(reading.read for reading in first),
        readers=readers,
        findings=[
            *(miscounts(placed, protocol) if protocol else ()),
            *findings(readers, main, index),
        ],
        worst=_worst(first, main),
    )


def _independent(readings: list[Reading]) -> list[Reading]:
    """Keep the blind reads, counting copies once. Two people never place every point alike."""
    distinct = {}
    for reading in readings:
        read = reading.read
        if read.blind:
            distinct[read.image, tuple(read.placed) or read.reader] = reading
    return list(distinct.values())


def _within(first: Ratings, again: Ratings) -> Iterator[Pair]:
    for reader in sorted(first.keys() & again.keys()):
        yield from agreement({reader: first[reader], f"{reader} again": again[reader]}).pairs


def _worst(readings: list[Reading], index: str) -> list[Disagreement]:
    values = shared_values(readings, index)
    spreads = {image: max(rated.values()) - min(rated.values()) for image, rated in values.items()}
    worst = heapq.nlargest(WORST, spreads, key=lambda image: spreads[image])
    return [Disagreement(image=image, values=values[image]) for image in worst]
