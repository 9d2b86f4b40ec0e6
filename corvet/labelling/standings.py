"""Who has read what in the present audit round."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from corvet.domain.cohort import Cohort
from corvet.domain.label import Label
from corvet.domain.miscount import Miscount
from corvet.domain.names import plain_name
from corvet.domain.protocol import Kind
from corvet.domain.read import Read, opinions, rejections
from corvet.labelling.consensus import consensus
from corvet.labelling.count_check import checks_counts
from corvet.study.folder import Study


@dataclass
class Standing:
    """How far one task on one film has come."""

    label: Label | None
    first: dict[str, Read] = field(default_factory=dict)  # by reader: a read or a rejection
    rulings: list[Read] = field(default_factory=list)  # the adjudications
    repeated: set[str] = field(default_factory=set)  # who has done more than read it

    @property
    def disputed(self) -> bool:
        return bool(self.label and self.label.disputed)

    @property
    def miscounts(self) -> list[Miscount]:
        """Those that nobody has corrected, confirmed or settled."""
        return self.label.miscounts if self.label else []


class Standings:
    """It starts from the last run's labels, and follows the app's saves from there."""

    def __init__(self, study: Study, cohort: Cohort, reads: Iterable[Read]) -> None:
        self._films, self._tasks = cohort.radiographs, {task.kind: task for task in study.tasks}
        self._protocol, self._checks_counts = study.protocol, checks_counts(study)
        self.excluded = set(map(plain_name, study.params.readers.exclude))
        starts = [audit_round.after_read for audit_round in study.params.agreement.rounds]
        self.round, self.round_start = len(starts) + 1, max(starts, default=0)
        self._reads: dict[str, list[Read]] = defaultdict(list)
        self.last_read = 0
        for read in reads:
            self._reads[read.image].append(read)
            self.last_read = max(self.last_read, read.number)
        self._spans = {
            miscount.read: miscount.vertebrae
            for label in cohort.labels.points.values()
            for miscount in label.miscounts
            if self._checks_counts
        }
        self.of: dict[Kind, dict[str, Standing]] = {kind: {} for kind in self._tasks}
        self.changed: list[str] = []  # each film, every time that its standing was worked out
        for image in filter(self._films.__contains__, list(self._reads)):
            self._update(image, {kind: cohort.labels.of(kind).get(image) for kind in self._tasks})

    def add(self, read: Read, miscount: int | None = None) -> None:
        """Take in a read that no run has. `miscount` is the vertebrae that its line spans."""
        if read.image not in self._films or read.id in {r.id for r in self._reads[read.image]}:
            return
        self.last_read += 1
        self._reads[read.image].append(read.model_copy(update={"number": self.last_read}))
        if miscount is not None and self._checks_counts:
            self._spans[self.last_read] = miscount
        reads = [other for other in self._reads[read.image] if other.reader not in self.excluded]
        blind_only = () if self._films[read.image].learnable else (read.image,)
        labels = consensus(reads, self._protocol, self._spans, blind_only=blind_only)
        self._update(read.image, {kind: labels.of(kind).get(read.image) for kind in self._tasks})

    def count(self, reader: str) -> int:
        return sum(reader in s.first for films in self.of.values() for s in list(films.values()))

    def latest(self, image: str, kind: Kind) -> list[Read]:
        """Each reader's last word on a film."""
        reads, protocol = self._reads[image], self._tasks[kind].protocol
        last = [*opinions(reads, protocol, first=False), *rejections(reads, "read")]
        return list({read.reader: read for read in last}.values())

    def miscounted_read(self, image: str, miscount: Miscount) -> Read:
        return next(read for read in self._reads[image] if read.number == miscount.read)

    def confirmations(self, read: Read) -> list[Read]:
        """The counts that its reader has confirmed on this film, for the same purpose."""
        earlier = self._reads.get(read.image, [])
        return [other for other in earlier if other.confirmed and other.subject == read.subject]

    def _update(self, image: str, labels: dict[Kind, Label | None]) -> None:
        self.changed.append(image)
        in_round = [read for read in self._reads[image] if read.number > self.round_start]
        for kind, task in self._tasks.items():
            if reads := [read for read in in_round if read.rejected or task.is_in(read)]:
                first = [*opinions(reads, task.protocol, first=True), *rejections(reads, "read")]
                self.of[kind][image] = Standing(
                    label=labels[kind],
                    first={read.reader: read for read in first},
                    rulings=[read for read in reads if read.purpose == "adjudication"],
                    repeated={r.reader for r in reads if r.purpose != "read" or r.rejected},
                )
