"""What each person is given next."""

import time
from collections.abc import Iterator
from itertools import chain
from typing import Literal

from corvet.domain.annotation import Purpose, Shown
from corvet.domain.miscount import spanning
from corvet.domain.protocol import Kind
from corvet.domain.read import Drawing, Read
from corvet.labelling.board import Board, Standing
from corvet.stats.draws import hash_draw
from corvet.util.documents import Document

Mode = Literal["read", "adjudicate", "compare"]

LEASE_SECONDS = 1800  # for which an image on someone's screen counts as theirs
UNREAD = Standing()


class Other(Drawing):
    name: str
    text: str = ""  # why it has no drawing to start from
    doubt: str = ""


class Task(Document):
    image: str
    size: tuple[int, int]
    purpose: Purpose = "read"
    shown: Shown = "nothing"
    drawing: Drawing = Drawing()
    others: list[Other] = []
    doubtful: bool = False
    warning: str = ""  # about the count of vertebrae in `drawing`


class Leases:
    """So that two readers at once are not given an image that needs only one."""

    def __init__(self) -> None:
        self._held: dict[tuple[Kind, str], tuple[float, list[str]]] = {}

    def hold(self, kind: Kind, reader: str, images: list[str]) -> None:
        self._held[kind, reader] = time.monotonic() + LEASE_SECONDS, images

    def of_others(self, kind: Kind, reader: str) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for (held_kind, holder), (until, images) in self._held.items():
            if held_kind == kind and holder != reader and until > time.monotonic():
                for image in images:
                    found.setdefault(image, set()).add(holder)
        return found


def to_read(
    board: Board, kind: Kind, reader: str, leased: dict[str, set[str]]
) -> Iterator[tuple[str, Purpose]]:
    """The reader's miscounts, repeats that are due, second reads, and then the unread images."""
    standings, doubled = board.standings[kind], board.design.doubled

    def is_wanted(image: str) -> bool:
        standing, twice = standings.get(image, UNREAD), image in doubled
        if reader in standing.first:
            return False
        if standing.rulings:
            # A miscount is settled after one read. Without a second, the audit would never see it.
            closed = any(ruling.rejected or ruling.reader == reader for ruling in standing.rulings)
            if closed or not twice:
                return False
        readers = {name for name, read in standing.first.items() if read.blind or not twice}
        return len(readers.union(leased.get(image, ())) - board.excluded) <= twice

    yield from ((image, "read") for image in board.to_recount(kind, reader))
    for image, first in board.to_repeat[kind, reader].items():
        if board.design.is_due(first):
            yield image, "repeat"
    seconds = doubled.keys() & standings.keys()
    yield from ((image, "read") for image in doubled if image in seconds and is_wanted(image))
    urgent = dict.fromkeys(board.design.urgent(len(standings)))
    for image in chain(urgent, (one for one in board.orders[kind] if one not in urgent)):
        if image not in seconds and is_wanted(image):
            yield image, "read"


def to_adjudicate(board: Board, kind: Kind) -> Iterator[tuple[str, Purpose]]:
    return ((i, "adjudication") for i in board.standings[kind] if board.is_disputed(i, kind))


def was_disputed(board: Board, kind: Kind, image: str) -> bool:
    standing = board.standings[kind].get(image)
    return bool(standing and (standing.rulings or board.is_disputed(image, kind)))


def to_compare(board: Board, kind: Kind, reader: str) -> Iterator[tuple[str, Purpose]]:
    """The reader's own, newest first, less those that they are still to repeat or recount."""
    waiting = board.to_repeat[kind, reader].keys() | board.to_recount(kind, reader).keys()
    own = [s.first[reader] for s in board.standings[kind].values() if reader in s.first]
    for read in sorted(own, key=lambda read: -read.number):
        if not read.rejected and read.image not in waiting:
            yield read.image, "read"


def reading(board: Board, kind: Kind, reader: str, image: str, purpose: Purpose) -> Task:
    task = Task(image=image, size=board.manifest.images[image].shape, purpose=purpose)
    for miscount in board.miscounts(image, kind):
        if purpose == "read" and miscount.reader == reader:
            own = board.to_recount(kind, reader)[image]
            update = {"shown": own.shown, "drawing": Drawing(points=own.points)}
            return task.model_copy(update=update | {"warning": warning(miscount.vertebrae)})
    if purpose == "read" and (drawing := board.design.prelabel(image, kind)):
        doubtful = board.design.is_doubtful(image, kind)
        return task.model_copy(
            update={"shown": "prelabel", "drawing": drawing, "doubtful": doubtful}
        )
    return task


def warning(vertebrae: int) -> str:
    """It does not say which end is off, or where any disc lies."""
    return f"Your line {spanning(vertebrae)}."


def adjudication(board: Board, kind: Kind, image: str) -> Task:
    """The reads come unnamed and shuffled, so that they are judged and not their readers."""
    reads = [read for read in board.latest(image, kind) if read.reader not in board.excluded]
    reads.sort(key=lambda read: hash_draw(read.reader, image))
    doubts = {m.read: f"Its line {spanning(m.vertebrae)}." for m in board.miscounts(image, kind)}
    others = [
        Other(
            name=f"Read {n}",
            text=_rejection(read),
            doubt=doubts.get(read.number, ""),
            points=read.points,
            regions=read.regions,
        )
        for n, read in enumerate(reads, 1)
    ]
    size = board.manifest.images[image].shape
    return Task(image=image, size=size, purpose="adjudication", shown="prelabel", others=others)


def _rejection(read: Read) -> str:
    return f"rejected: {read.rejected.replace('_', ' ')}" if read.rejected else ""
