"""The audit of a study's readers: each one's first read, before any correction."""

from collections import defaultdict
from collections.abc import Iterable

from corvet.documents import Document, Record
from corvet.labels.overlaps import Overlap, overlaps
from corvet.labels.reads import Read, opinions
from corvet.protocol.model import Kind, Protocol
from corvet.stats.agreement import Agreement, agreement


class Audit(Document):
    """Of one kind of label."""

    round: int = 1
    after_read: int = 0  # where this round begins
    last_read: int = 0
    excluded: dict[str, str] = {}
    indices: dict[str, Agreement] = {}
    # The main index again, on independent reads alone: those from one pre-label agree by descent.
    blind: Agreement | None = None
    overlaps: list[Overlap] = []


class Audits(Record):
    kinds: dict[Kind, Audit] = {}


def audit(
    reads: list[Read], protocol: Protocol, *, round_starts: list[int], excluded: dict[str, str]
) -> Audit:
    start = max(round_starts, default=0)
    judged = (read for read in reads if read.number > start and read.reader not in excluded)
    first = opinions(judged, protocol, first=True)
    indices = {name: _agreement(first, protocol, name) for name in protocol.indices}
    # Two people never place every point alike, so such reads are copies of one.
    blind = list({(read.image, *read.placed): read for read in first if read.blind}.values())
    return Audit(
        round=len(round_starts) + 1,
        after_read=start,
        last_read=max((read.number for read in reads), default=0),
        excluded=excluded,
        indices=indices,
        overlaps=overlaps(first),
        blind=indices[protocol.main_index]
        if len(blind) == len(first)
        else _agreement(blind, protocol, protocol.main_index),
    )


def _agreement(reads: Iterable[Read], protocol: Protocol, index: str) -> Agreement:
    ratings: dict[str, dict[str, float]] = defaultdict(dict)
    for read in reads:
        ratings[read.reader][read.image] = read.indices(protocol)[index]
    return agreement(ratings)
