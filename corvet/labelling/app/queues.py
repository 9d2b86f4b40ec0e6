"""Hand the reading plan out to the people who are in the app."""

import time
from collections.abc import Iterator
from typing import Literal

from corvet.domain.annotation import Purpose, Shown
from corvet.domain.miscount import spanning
from corvet.domain.protocol import Kind
from corvet.domain.read import Drawing, Read
from corvet.labelling.app.access import Person
from corvet.labelling.plan import UNREAD, Need, ReadingPlan
from corvet.labelling.provenance import handout
from corvet.stats.draws import hash_draw
from corvet.util.documents import Document

Mode = Literal["read", "adjudicate", "compare"]

LEASE_SECONDS = 1800  # for which an image on someone's screen counts as theirs


class Other(Drawing):
    name: str
    text: str = ""  # why it has no drawing to start from
    doubt: str = ""


class Assignment(Document):
    """One film, as a reader's page shows it."""

    image: str
    size: tuple[int, int]
    purpose: Purpose = "read"
    shown: Shown = "nothing"
    drawing: Drawing = Drawing()
    others: list[Other] = []
    doubtful: bool = False
    warning: str = ""  # about the count of vertebrae in `drawing`


class Leases:
    """Keeps two readers from being given, at once, an image that needs only one."""

    def __init__(self) -> None:
        self._held: dict[tuple[Kind, str], tuple[float, list[str]]] = {}

    def hold(self, kind: Kind, reader: str, images: list[str]) -> None:
        self._held[kind, reader] = time.monotonic() + LEASE_SECONDS, images

    def of_others(self, kind: Kind, reader: str) -> dict[str, set[str]]:
        holders: dict[str, set[str]] = {}
        for (held_kind, holder), (until, images) in self._held.items():
            if held_kind == kind and holder != reader and until > time.monotonic():
                for image in images:
                    holders.setdefault(image, set()).add(holder)
        return holders


def to_read(
    plan: ReadingPlan, kind: Kind, person: Person, leased: dict[str, set[str]]
) -> Iterator[Need]:
    """The plan's needs that this person can meet, and that others are not meeting."""
    for need in plan.needs(kind):
        standing = plan.standings.of[kind].get(need.image, UNREAD)
        # An adjudicator may have seen the others' reads of a disputed film.
        may_have_seen = person.adjudicates and (standing.rulings or standing.disputed)
        if need.reason == "dispute" or (may_have_seen and need.reason != "recount"):
            continue
        if need.only:
            if need.only == person.name:
                yield need
            continue
        at_work = leased.get(need.image, set()) - need.barred - plan.standings.excluded
        is_wanted = person.name not in need.barred and len(at_work) < need.reads
        if is_wanted or person.name in need.owed_by:
            yield need


def to_adjudicate(plan: ReadingPlan, kind: Kind) -> Iterator[str]:
    return (need.image for need in plan.needs(kind) if need.reason == "dispute")


def to_compare(plan: ReadingPlan, kind: Kind, reader: str) -> Iterator[str]:
    """The reader's own films, newest first, less those that they are still to repeat or recount."""
    standings = [
        standing for standing in plan.standings.of[kind].values() if reader in standing.first
    ]
    for standing in sorted(standings, key=lambda standing: -standing.first[reader].number):
        read = standing.first[reader]
        to_recount = any(miscount.reader == reader for miscount in standing.miscounts)
        if not (read.rejected or to_recount or plan.awaits_repeat(read, standing)):
            yield read.image


def reading(plan: ReadingPlan, need: Need) -> Assignment:
    image, size = need.image, plan.cohort.radiographs[need.image].shape
    if need.miscount:
        read = plan.standings.miscounted_read(image, need.miscount)
        drawing, why = Drawing(points=read.points), warning(need.miscount.vertebrae)
        return Assignment(image=image, size=size, shown=read.shown, drawing=drawing, warning=why)
    if need.prelabel:
        drawing, doubt = handout(need.prelabel), bool(need.prelabel.flags)
        return Assignment(image=image, size=size, shown="prelabel", drawing=drawing, doubtful=doubt)
    return Assignment(image=image, size=size, purpose="repeat" if need.only else "read")


def warning(vertebrae: int) -> str:
    """It does not say which end is off, or where any disc lies."""
    return f"Your line {spanning(vertebrae)}."


def adjudication(plan: ReadingPlan, kind: Kind, image: str) -> Assignment:
    """The reads come unnamed and shuffled, so that they are judged and not their readers."""
    reads = [
        read
        for read in plan.standings.latest(image, kind)
        if read.reader not in plan.standings.excluded
    ]
    reads.sort(key=lambda read: hash_draw(read.reader, image))
    miscounts = plan.standings.of[kind][image].miscounts
    doubts = {m.read: f"Its line {spanning(m.vertebrae)}." for m in miscounts}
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
    size = plan.cohort.radiographs[image].shape
    return Assignment(
        image=image, size=size, purpose="adjudication", shown="prelabel", others=others
    )


def _rejection(read: Read) -> str:
    return f"rejected: {read.rejected.replace('_', ' ')}" if read.rejected else ""
