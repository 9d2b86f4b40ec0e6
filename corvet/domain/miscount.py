"""Reads whose line along the spine spans the wrong number of vertebrae."""

from collections.abc import Iterable, Mapping

from corvet.domain.protocol import COUNTED, Protocol
from corvet.domain.read import NamedPoints, Read, in_order
from corvet.util.documents import Document

# Maps each miscounted read's number to the whole vertebrae that its line spans.
type Spans = Mapping[int, int]


class Miscount(Document):
    reader: str
    read: int  # its number
    vertebrae: int
    points: NamedPoints  # for a correction to start from

    @property
    def reason(self) -> str:
        return f"{self.reader}'s line {spanning(self.vertebrae)}"


def spanning(vertebrae: int) -> str:
    return f"seems to span {vertebrae} vertebrae, not {COUNTED}"


def unconfirmed(
    latest: list[Read], spans: Spans, confirmations: list[Read], protocol: Protocol
) -> list[Miscount]:
    """List one image's miscounts. A confirmation clears every reader who made the same count."""
    by_reader = {read.reader: read for read in latest}
    # A confirmation lapses once its reader changes their count.
    upheld = [
        confirmation
        for confirmation in confirmations
        if confirmation.reader in by_reader
        and is_confirmed(by_reader[confirmation.reader], [confirmation], protocol)
    ]
    return [
        Miscount(
            reader=read.reader, read=read.number, vertebrae=spans[read.number], points=read.points
        )
        for read in latest
        if read.number in spans and not is_confirmed(read, upheld, protocol)
    ]


def is_confirmed(read: Read, confirmations: Iterable[Read], protocol: Protocol) -> bool:
    """Tell whether a confirmation's line is as long as this read's, to half a vertebra."""
    length = line_length(read, protocol)
    return any(
        abs(line_length(confirmation, protocol) - length) < length / COUNTED / 2
        for confirmation in confirmations
    )


def line_length(read: Read, protocol: Protocol) -> float:
    """Measure the read's line along the spine, in pixels."""
    assert protocol.spine
    return protocol.length(in_order(read.points, protocol), (protocol.spine.line,))
