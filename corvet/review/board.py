"""Who has read what: the study's reads, and the saves that no run has taken in yet."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from corvet.errors import BadFileError
from corvet.labels.consensus import consensus
from corvet.labels.formats.detect import read_annotations
from corvet.labels.reads import Read, opinions, rejections
from corvet.names import plain_name
from corvet.protocol.model import Kind
from corvet.review.design import Design
from corvet.study.folder import Study
from corvet.study.ledger import Ledger
from corvet.study.manifest import Manifest
from corvet.study.prelabels import Prelabels
from corvet.study.store import open_store


@dataclass
class Standing:
    """Of one image, for one kind of label."""

    first: dict[str, Read] = field(default_factory=dict)  # by reader: a read or a rejection
    adjudicated: bool = False
    disputed: bool | None = None  # worked out when it is first asked for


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
        with open_store(study) as store:
            # Asked first, so that a run which ends meanwhile makes a save show twice and not never.
            taken = {name for (name,) in store.execute("SELECT name FROM submissions WHERE clean")}
            kept = Ledger(study, store, self.manifest.withdrawn).reads
        self._ids, self._count = set(kept), max((read.number for read in kept.values()), default=0)
        for read in kept.values():
            self._reads[read.image].append(read)
        for image in self._reads.keys() & self.manifest.images.keys():
            self._stand(image)
        for path in sorted(study.saves.glob("[!.]*.json")):
            if f"{study.saves.name}/{path.name}" not in taken:
                with suppress(BadFileError):  # the next run reports it
                    found = read_annotations(path, self.protocol).annotations
                    self.add(
                        [
                            Read.of(a, self.protocol, reader=a.reader or "", image=a.image)
                            for a in found
                        ]
                    )

    def add(self, reads: list[Read]) -> None:
        for read in reads:
            if read.image in self.manifest.images and read.id not in self._ids:
                self._count += 1
                self._ids.add(read.id)
                self._reads[read.image].append(read.model_copy(update={"number": self._count}))
                self._stand(read.image)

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
            reads = [read for read in self._reads[image] if read.reader not in self.excluded]
            label = consensus(reads, self._parts[kind]).of(kind).get(image) if reads[1:] else None
            standing.disputed = bool(label and label.disputed)
        return standing.disputed

    def _stand(self, image: str) -> None:
        reads = [read for read in self._reads[image] if read.number > self._round]
        for kind, part in self._parts.items():
            if not (own := [read for read in reads if read.rejected or getattr(read, kind)]):
                continue
            first = [*opinions(own, part, first=True), *rejections(own, "read")]
            standing = self.standings[kind][image] = Standing(
                first={read.reader: read for read in first},
                adjudicated=any(read.purpose == "adjudication" for read in own),
            )
            # Whoever has settled a dispute has seen the others' reads of it.
            spoilt = {read.reader for read in own if read.purpose != "read" or read.rejected}
            for reader, read in standing.first.items():
                self.to_repeat[kind, reader].pop(image, None)
                if reader not in spoilt and self.design.repeats(read):
                    self.to_repeat[kind, reader][image] = read
