"""Form each film's label, for each task, from its readers' latest reads."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable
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
from corvet.domain.task import Task

# Readers who draw a line in opposite directions agree on its length, yet their mean has none.
MIN_KEPT_LENGTH = 0.75

# Readers who outline neighbouring vertebrae agree on the index, and on nothing else.
MIN_DICE = 0.5


def consensus(
    reads: list[Read],
    protocol: Protocol,
    spans: Spans | None = None,
    *,
    blind_only: Container[str] = (),
) -> Labels:
    """An adjudication stands over every read. One reader's rejection disputes another's read.

    A read in `spans` is miscounted, and disputes its label whatever the other readers drew. On the
    films in `blind_only`, a read that began from a pre-label counts only while there is no other.
    """
    refusals = {(read.image, read.reader): read for read in rejections(reads, "read")}
    last = last_words((read for read in reads if read.purpose == "adjudication"), _image)
    doubted = {image: read.rejected for (image, _), read in refusals.items()}
    struck = {read.image: read.rejected for read in last if read.rejected}
    kept = [r for r in reads if r.purpose != "read" or (r.image, r.reader) not in refusals]
    kept = [read for read in kept if read.image not in struck]
    by_kind = {
        task.kind: _labels(kept, task.protocol, doubted, spans or {}, blind_only)
        for task in Task.all_of(protocol)
    }
    labelled = set[str]().union(*by_kind.values())
    rejected = {image: why for image, why in doubted.items() if image not in labelled}
    return Labels.model_validate(by_kind | {"rejected": dict(sorted((rejected | struck).items()))})


def led_by_prelabel(reads: list[Read], protocol: Protocol) -> list[Read]:
    """The reads that began from a pre-label, less those that only mend the reader's own count."""
    unaided = defaultdict(list)
    for read in reads:
        if read.points and not read.assisted:
            unaided[read.image].append(read)
    return [
        read
        for read in reads
        if read.assisted
        and read.purpose == "read"
        and not any(_recounts(read, earlier, protocol) for earlier in unaided[read.image])
    ]


def _recounts(read: Read, earlier: Read, protocol: Protocol) -> bool:
    if not (protocol.spine and read.points and earlier.reader in (read.reader, UNNAMED_READER)):
        return False
    unmoved = read.points.keys() - set(protocol.spine.line)
    return all(math.dist(read.points[name], earlier.points[name]) < 0.5 for name in unmoved)


def _labels(
    reads: list[Read],
    protocol: Protocol,
    doubted: Container[str],
    spans: Spans,
    blind_only: Container[str],
) -> dict[str, Label]:
    latest = _by_image(opinions(reads, protocol, first=False))
    led = {read.number: read.image for read in led_by_prelabel(reads, protocol)}
    affected = {image for image in led.values() if image in blind_only}
    unaided = [read for read in reads if read.image in affected and read.number not in led]
    of_unaided = _by_image(opinions(unaided, protocol, first=False))
    counted = bool(protocol.spine and protocol.landmarks)
    history = _by_image(r for r in reads if counted and r.points and r.purpose == "read")
    labels = {}
    for image, opinions_on_it in (latest | of_unaided).items():
        label = _label(opinions_on_it, protocol, history[image], spans)
        if image in doubted:
            label = label.model_copy(update={"disputed": True})
        if image in affected and image not in of_unaided:
            label = label.model_copy(update={"assisted": True})
        labels[image] = label
    rulings = opinions(reads, protocol, first=False, purpose="adjudication")
    for ruling in last_words(rulings, _image):
        settled = _label([ruling], protocol, [], {})
        kept = {"points", "regions", "indices", "disputed", "miscounts"}
        update = {key: value for key, value in settled if key in kept} | {"adjudicated": True}
        labels[ruling.image] = labels.get(ruling.image, settled).model_copy(update=update)
    return labels


def _image(read: Read) -> str:
    return read.image


def _by_image(reads: Iterable[Read]) -> dict[str, list[Read]]:
    grouped = defaultdict(list)
    for read in reads:
        grouped[read.image].append(read)
    return grouped


def _label(reads: list[Read], protocol: Protocol, history: list[Read], spans: Spans) -> Label:
    """`history` holds every read of the image that has a count of vertebrae, old ones too."""
    # A later named read may be the same person's correction, so it replaces an unnamed one.
    newest = max(read.number for read in reads)
    reads = [read for read in reads if read.reader != UNNAMED_READER or read.number == newest]
    mean, unlike = (_mean_points if protocol.landmarks else _mean_regions)(reads, protocol)
    measured = [read.indices(protocol) for read in reads]
    values = {name: [indices[name] for indices in measured] for name in protocol.indices}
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
        indices={name: sum(given) / len(given) for name, given in values.items()},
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
    by_region = {name: [outlines[name] for outlines in drawn] for name in protocol.regions}
    pairs = (pair for outlines in by_region.values() for pair in combinations(outlines, 2))
    mean = named_outlines({name: mean_outline(outlines) for name, outlines in by_region.items()})
    return Drawing(regions=mean), any(overlap(*pair)[0] < MIN_DICE for pair in pairs)
