"""One label an image and kind, from its readers' latest reads."""

from collections import defaultdict
from collections.abc import Container
from itertools import combinations

import numpy as np

from corvet.domain.label import Label, Labels
from corvet.domain.miscount import Spans, unconfirmed
from corvet.domain.names import UNNAMED_READER
from corvet.domain.protocol import Protocol
from corvet.domain.read import (
    Drawing,
    Read,
    as_arrays,
    in_order,
    last_words,
    named,
    named_outlines,
    opinions,
    rejections,
)

# Readers who draw a line in opposite directions agree on its length, yet their mean has none.
MIN_KEPT_LENGTH = 0.75

# Readers who outline neighbouring vertebrae agree on the index, and on nothing else.
MIN_DICE = 0.5


def consensus(reads: list[Read], protocol: Protocol, spans: Spans | None = None) -> Labels:
    """An adjudication stands over every read. One reader's rejection disputes another's read.

    A read in `spans` is miscounted, and disputes its label whatever the other readers drew.
    """
    refusals = {(read.image, read.reader): read for read in rejections(reads, "read")}
    last = last_words((read for read in reads if read.purpose == "adjudication"), _image)
    doubted = {image: read.rejected for (image, _), read in refusals.items()}
    struck = {read.image: read.rejected for read in last if read.rejected}
    kept = [r for r in reads if r.purpose != "read" or (r.image, r.reader) not in refusals]
    kept = [read for read in kept if read.image not in struck]
    found = {
        kind: _labels(kept, protocol.only(kind), doubted, spans or {}) for kind in protocol.kinds
    }
    rejected = {i: why for i, why in doubted.items() if not any(i in f for f in found.values())}
    return Labels.model_validate(found | {"rejected": dict(sorted((rejected | struck).items()))})


def _labels(
    reads: list[Read], protocol: Protocol, doubted: Container[str], spans: Spans
) -> dict[str, Label]:
    latest, history = defaultdict(list), defaultdict(list)
    for read in opinions(reads, protocol, first=False):
        latest[read.image].append(read)
    for read in reads:
        if protocol.spine and protocol.landmarks and read.points and read.purpose == "read":
            history[read.image].append(read)
    labels = {image: _label(own, protocol, history[image], spans) for image, own in latest.items()}
    for image in filter(doubted.__contains__, labels):
        labels[image] = labels[image].model_copy(update={"disputed": True})
    rulings = opinions(reads, protocol, first=False, purpose="adjudication")
    for ruling in last_words(rulings, _image):
        settled = _label([ruling], protocol, [], {})
        kept = {"points", "regions", "indices", "disputed", "miscounts"}
        update = {key: value for key, value in settled if key in kept} | {"adjudicated": True}
        labels[ruling.image] = labels.get(ruling.image, settled).model_copy(update=update)
    return labels


def _image(read: Read) -> str:
    return read.image


def _label(reads: list[Read], protocol: Protocol, history: list[Read], spans: Spans) -> Label:
    """`history` holds every read of the image that has a count of vertebrae, old ones too."""
    # A later named read may be the same person's correction, so it replaces an unnamed one.
    newest = max(read.number for read in reads)
    reads = [read for read in reads if read.reader != UNNAMED_READER or read.number == newest]
    mean, unlike = (_mean_points if protocol.landmarks else _mean_regions)(reads, protocol)
    measured = [read.indices(protocol) for read in reads]
    values = {name: [one[name] for one in measured] for name in protocol.indices}
    apart = any(
        round(max(values[name]) - min(values[name]), 9) > (index.dispute_tolerance or np.inf)
        for name, index in protocol.indices.items()
    )
    miscounts = unconfirmed(reads, spans, [read for read in history if read.confirmed], protocol)
    # Correcting a count from the worksheet does not take the blind read away from the audit.
    were_blind = {read.reader for read in history if read.blind}
    return Label(
        points=mean.points,
        regions=mean.regions,
        indices={name: sum(each) / len(each) for name, each in values.items()},
        readers=[read.reader for read in reads],
        disputed=apart or unlike or bool(miscounts),
        oldest_read=min(read.number for read in reads),
        blind_reads=sum(read.blind or read.reader in were_blind for read in reads),
        miscounts=miscounts,
    )


def _mean_points(reads: list[Read], protocol: Protocol) -> tuple[Drawing, bool]:
    placed = [protocol.ordered(in_order(read.points, protocol)) for read in reads]
    mean = sum(placed[1:], placed[0]) / len(placed)
    crossed = len(placed) > 1 and any(
        protocol.length(mean, (line,))
        < MIN_KEPT_LENGTH * min(protocol.length(points, (line,)) for points in placed)
        for line in protocol.lines
    )
    return Drawing(points=named(mean, protocol)), crossed


def _mean_regions(reads: list[Read], protocol: Protocol) -> tuple[Drawing, bool]:
    from corvet.io.images.outlines import mean_outline, overlap  # OpenCV is slow to load

    drawn = [as_arrays(read.regions) for read in reads]
    each = {name: [outlines[name] for outlines in drawn] for name in protocol.regions}
    pairs = (pair for outlines in each.values() for pair in combinations(outlines, 2))
    mean = named_outlines({name: mean_outline(outlines) for name, outlines in each.items()})
    return Drawing(regions=mean), any(overlap(*pair)[0] < MIN_DICE for pair in pairs)
