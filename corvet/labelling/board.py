"""Who has read what: the study's reads, and the saves that no run has taken in yet."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from corvet.domain.label import Label, Labels
from corvet.domain.manifest import Manifest
from corvet.domain.miscount import Miscount
from corvet.domain.names import plain_name
from corvet.domain.protocol import Kind
from corvet.domain.read import Read, opinions, rejections
from corvet.errors import BadFileError
from corvet.io.annotations.saves import Save
from corvet.labelling.consensus import consensus
from corvet.labelling.count_check import checks_counts
from corvet.labelling.design import Design
from corvet.labelling.prelabels import Prelabels
from corvet.study.folder import Study
from corvet.study.read_log import Ledger
from corvet.study.store import open_store


@dataclass
class Standing:
    """Of one image, for one kind of label."""

    first: dict[str, Read] = field(default_factory=dict)  # by reader: a read or a rejection
    rulings: list[Read] = field(default_factory=list)  # the adjudications
    # Both are worked out when they are first asked for.
    disputed: bool | None = None
    miscounts: list[Miscount] | None = None


class Board:
    def __init__(self, study: Study) -> None:
        self.protocol, params = study.protocol, study.params
        self.manifest, self._parts = (
            Manifest.load(study.manifest),
            {k: self.protocol.only(k) for k in self.protocol.kinds},
        )
        self.design = Design(self.manifest, Prelabels.load(study.prelabels), params)
        self.orders = {kind: self.design.order(kind) for kind in self._parts}
        self.excluded = set(map(plain_name, params.readers.exclude))
        self._round = max((one.after_read for one in params.agreement.rounds), default=0)
        self.standings: dict[Kind, dict[str, Standing]] = {kind: {} for kind in self._parts}
        self.to_repeat: dict[tuple[Kind, str], dict[str, Read]] = defaultdict(dict)
        self._reads: dict[str, list[Read]] = defaultdict(list)
        self._checks_counts = checks_counts(study)
        self._spans: dict[int, int] = {}
        self._miscounted: dict[str, None] = {}  # the images of those reads, in order
        with open_store(study) as store:
            # Asked first, so that a run which ends meanwhile makes a save show twice and not never.
            taken = {name for (name,) in store.execute("SELECT name FROM submissions WHERE clean")}
            kept = Ledger(study, store, self.manifest.withdrawn).reads
        self._ids, self._count = set(kept), max((read.number for read in kept.values()), default=0)
        for read in kept.values():
            self._reads[read.image].append(read)
        for image in self._reads.keys() & self.manifest.images.keys():
            self._stand(image)
        if self._checks_counts:
            for image, label in Labels.load(study.labels).points.items():
                for miscount in label.miscounts:
                    self._note_miscount(image, miscount.read, miscount.vertebrae)
        for path in sorted(study.saves.glob("[!.]*.json")):
            if f"{study.saves.name}/{path.name}" not in taken:
                with suppress(BadFileError):  # the next run reports it
                    self.add(Save.from_json(path))

    def add(self, save: Save) -> None:
        for annotation in save.annotations(self.protocol).annotations:
            read = Read.of(annotation, self.protocol, reader=save.reader, image=save.image)
            if read.image in self.manifest.images and read.id not in self._ids:
                self._count += 1
                self._ids.add(read.id)
                self._reads[read.image].append(read.model_copy(update={"number": self._count}))
                self._stand(read.image)
                if save.miscount is not None and self._checks_counts:
                    self._note_miscount(read.image, self._count, save.miscount)

    def count(self, reader: str) -> int:
        standings = (one for own in self.standings.values() for one in list(own.values()))
        return sum(reader in one.first for one in standings)

    def latest(self, image: str, kind: Kind) -> list[Read]:
        """Each reader's last word."""
        reads = self._reads[image]
        found = [*opinions(reads, self._parts[kind], first=False), *rejections(reads, "read")]
        return list({read.reader: read for read in found}.values())

    def is_disputed(self, image: str, kind: Kind) -> bool:
        standing = self.standings[kind][image]
        if standing.disputed is None:
            can_be = len(self._reads[image]) > 1 or image in self._miscounted
            label = self._label(image, kind) if can_be else None
            standing.disputed = bool(label and label.disputed)
        return standing.disputed

    def miscounts(self, image: str, kind: Kind) -> list[Miscount]:
        """Those that nobody has corrected, confirmed or settled."""
        if image not in self._miscounted or not (standing := self.standings[kind].get(image)):
            return []
        if standing.miscounts is None:
            label = self._label(image, kind)
            standing.miscounts = label.miscounts if label else []
        return standing.miscounts

    def to_recount(self, kind: Kind, reader: str) -> dict[str, Read]:
        """The reader's own miscounted reads, by image."""
        return {
            image: read
            for image in self._miscounted
            for miscount in self.miscounts(image, kind)
            for read in self._reads[image]
            if miscount.reader == reader and read.number == miscount.read
        }

    def confirmations(self, read: Read) -> list[Read]:
        """The counts that its reader has confirmed on this image, for the same purpose."""
        earlier = self._reads.get(read.image, [])
        return [other for other in earlier if other.confirmed and other.subject == read.subject]

    def _note_miscount(self, image: str, number: int, vertebrae: int) -> None:
        self._spans[number] = vertebrae
        self._miscounted[image] = None

    def _label(self, image: str, kind: Kind) -> Label | None:
        reads = [read for read in self._reads[image] if read.reader not in self.excluded]
        return consensus(reads, self._parts[kind], self._spans).of(kind).get(image)

    def _stand(self, image: str) -> None:
        reads = [read for read in self._reads[image] if read.number > self._round]
        for kind, part in self._parts.items():
            if not (own := [read for read in reads if read.rejected or getattr(read, kind)]):
                continue
            first = [*opinions(own, part, first=True), *rejections(own, "read")]
            standing = self.standings[kind][image] = Standing(
                first={read.reader: read for read in first},
                rulings=[read for read in own if read.purpose == "adjudication"],
            )
            # Whoever has settled a dispute has seen the others' reads of it.
            spoilt = {read.reader for read in own if read.purpose != "read" or read.rejected}
            for reader, read in standing.first.items():
                self.to_repeat[kind, reader].pop(image, None)
                if reader not in spoilt and self.design.repeats(read):
                    self.to_repeat[kind, reader][image] = read
