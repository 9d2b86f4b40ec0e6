"""The audit of readers: each one's first read, before any correction."""

import heapq
from collections.abc import Iterator

from corvet.audit.overlaps import Overlap, overlaps
from corvet.audit.placing import Distance, distances, miscounts
from corvet.audit.reader_bias import Finding, ReaderBias, findings, reader_biases
from corvet.audit.readings import Reading, first_readings, ratings, shared
from corvet.domain.protocol import Kind, Protocol
from corvet.domain.read import Read
from corvet.stats.agreement import Agreement, Pair, agreement
from corvet.stats.kappa import Kappa, kappas
from corvet.util.documents import Document, Record

WORST = 6


class Disagreement(Document):
    image: str
    values: dict[str, float]  # by reader


class Audit(Document):
    """Of one kind of label. All but `indices` is on the first of them."""

    round: int = 1
    after_read: int = 0  # where this round begins
    last_read: int = 0
    excluded: dict[str, str] = {}
    indices: dict[str, Agreement] = {}
    # Reads that began from one pre-label agree by descent, so the two sorts are also kept apart.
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
        [r for r in reads if r.number > after and r.reader not in excluded], protocol
    )


def audit(
    reads: list[Read], protocol: Protocol, *, round_starts: list[int], excluded: dict[str, str]
) -> Audit:
    start = max(round_starts, default=0)
    found = examine(judged(reads, protocol, after=start, excluded=excluded), protocol)
    last = max((read.number for read in reads), default=0)
    return found.model_copy(
        update={
            "round": len(round_starts) + 1,
            "after_read": start,
            "last_read": last,
            "excluded": excluded,
        }
    )


def examine(readings: list[Reading], protocol: Protocol | None) -> Audit:
    """`protocol` is of one kind. Plain ratings of an index that none defines come without."""
    first = [one for one in readings if one.read.purpose == "read"]
    if not (names := list(dict.fromkeys(name for one in first for name in one.indices))):
        return Audit()
    main, indices = names[0], {name: agreement(ratings(first, name)) for name in names}
    first = [one for one in first if main in one.indices]
    index, values = protocol.indices.get(main) if protocol else None, ratings(first, main)
    # Two people never place every point alike, so such reads are copies of one.
    blind = {(r.image, tuple(r.placed) or r.reader): one for one in first if (r := one.read).blind}
    assisted = [one for one in first if one.read.shown == "prelabel"]
    placed = shared(one for one in first if one.read.points)
    readers = reader_biases(first, main)
    return Audit(
        indices=indices,
        blind=indices[main]
        if len(blind) == len(first)
        else agreement(ratings(blind.values(), main)),
        assisted=agreement(ratings(assisted, main)) if assisted else None,
        within=list(
            _within(values, ratings((o for o in readings if o.read.purpose == "repeat"), main))
        ),
        kappas=list(kappas(values, index.classes.number)) if index and index.classes else [],
        landmarks=distances(placed, protocol) if protocol else [],
        overlaps=overlaps(one.read for one in first),
        readers=readers,
        findings=[
            *(miscounts(placed, protocol) if protocol else ()),
            *findings(readers, main, index),
        ],
        worst=_worst(first, main),
    )


def _within(
    first: dict[str, dict[str, float]], again: dict[str, dict[str, float]]
) -> Iterator[Pair]:
    for reader in sorted(first.keys() & again.keys()):
        yield from agreement({reader: first[reader], f"{reader} again": again[reader]}).pairs


def _worst(readings: list[Reading], index: str) -> list[Disagreement]:
    each = {
        image: {read.reader: values[index] for read, values in own}
        for image, own in shared(readings).items()
    }
    worst = heapq.nlargest(WORST, each, lambda i: max(each[i].values()) - min(each[i].values()))
    return [Disagreement(image=image, values=each[image]) for image in worst]
