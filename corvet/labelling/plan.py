"""The reading plan: what is left to read, by whom, blind or not, and in what order.

The app, the worksheets, exports and `corvet status` all follow this one plan.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from typing import Literal, NamedTuple

from corvet.domain.cohort import Cohort
from corvet.domain.miscount import Miscount
from corvet.domain.names import UNNAMED_READER
from corvet.domain.protocol import Kind
from corvet.domain.read import Read, Reads, moment
from corvet.inference.prediction import Prediction
from corvet.labelling.proposals import Prelabels
from corvet.labelling.standings import Standing, Standings
from corvet.stats.draws import hash_draw
from corvet.study.folder import Study

# A film is read "anew" while its label rests on a read from an earlier audit round.
Reason = Literal["recount", "repeat", "second", "first", "anew", "dispute"]

UNREAD = Standing(None)


class Need(NamedTuple):
    """Work that one film needs."""

    image: str
    reason: Reason
    reads: int = 1  # how many more readers should read it
    only: str | None = None  # the one reader who can do it
    owed_by: frozenset[str] = frozenset()  # readers whose read of an earlier round is in the label
    barred: frozenset[str] = frozenset()  # readers who have seen it already
    prelabel: Prediction | None = None  # None for a blind read
    miscount: Miscount | None = None


def load_plan(study: Study, cohort: Cohort, prelabels: Prelabels | None = None) -> ReadingPlan:
    """The plan as of the last run."""
    standings = Standings(study, cohort, Reads.load(study.reads).reads)
    return ReadingPlan(study, cohort, standings, prelabels or Prelabels.load(study.prelabels))


class ReadingPlan:
    def __init__(
        self, study: Study, cohort: Cohort, standings: Standings, prelabels: Prelabels
    ) -> None:
        self.cohort, self.standings = cohort, standings
        self._params, self._prelabels = study.params, prelabels
        films = cohort.radiographs
        self._draws = {i: hash_draw("double", i) for i in films if films[i].split != "external"}
        self._drawn = sorted(self._draws, key=self._draws.__getitem__)
        # In a smaller study, an audit's worth of blind reads would take most pre-labels away.
        self._is_large = len(self._drawn) >= 2 * self._params.gate.min_images
        self._twice = {kind: self._to_read_twice(kind) for kind in standings.of}
        self._blind = {
            kind: {*self._twice[kind], *self._to_validate(kind)} for kind in standings.of
        }
        self._order = {kind: self._reading_order(kind) for kind in standings.of}
        tested = {films[i].patient: i for i in self._drawn if films[i].split == "test"}
        self._to_test = list(islice(tested.values(), self._params.promote.min_patients))
        # These spare the app a pass over every read each time that it hands out a film.
        self._repeats: dict[Kind, dict[str, list[tuple[datetime, str]]]] = defaultdict(dict)
        self._finished: dict[Kind, set[str]] = defaultdict(set)
        self._followed = 0  # of the standings' changes

    def needs(self, kind: Kind) -> Iterator[Need]:
        """Recounts, repeats that are due, second reads, unread films, and then disputes."""
        self._follow_changes()
        standings, twice = self.standings.of[kind], self._twice[kind]
        for image, standing in standings.items():
            for miscount in standing.miscounts:
                yield Need(image, "recount", only=miscount.reader, miscount=miscount)
        now = datetime.now(UTC)
        for image, repeats in self._repeats[kind].items():
            yield from (Need(image, "repeat", only=reader) for due, reader in repeats if due <= now)
        urgent: list[str] = []  # Once training can start, the audit and the test hold it up.
        if len(standings) >= self._params.gate.min_labels:
            urgent = [*islice(twice, self._params.gate.min_images), *self._to_test]
        begun = (image for image in twice if image in standings)
        # An external film is read only if its label cannot be used as it is.
        external = (image for image in self.cohort.labels_of(kind) if image not in self._draws)
        for image in dict.fromkeys(chain(begun, urgent, self._order[kind], external)):
            if image in self._finished[kind]:
                continue
            if need := self._need_to_read(image, kind):
                yield need
            else:
                self._finished[kind].add(image)
        for image, standing in standings.items():
            if standing.disputed:
                yield Need(image, "dispute")

    def prelabel(self, image: str, kind: Kind) -> Prediction | None:
        """What a reader starts from, unless the film is to be read blind."""
        if image in self._blind[kind] or not self.cohort.radiographs[image].learnable:
            return None
        proposal = self._prelabels.of(kind).images.get(image)
        return proposal if proposal and (proposal.points or proposal.regions) else None

    def awaits_repeat(self, first: Read, standing: Standing) -> bool:
        # Whoever has settled a dispute has seen the others' reads of it.
        if first.shown != "nothing" or not first.time or first.reader in standing.repeated:
            return False
        return hash_draw(f"repeat {first.reader}", first.image) < self._params.review.repeat_share

    def _follow_changes(self) -> None:
        wait = timedelta(self._params.review.repeat_after_days)
        for image in self.standings.changed[self._followed :]:
            for kind, standings in self.standings.of.items():
                standing = standings.get(image, UNREAD)
                reads = [r for r in standing.first.values() if self.awaits_repeat(r, standing)]
                self._finished[kind].discard(image)
                self._repeats[kind].pop(image, None)
                if reads:
                    self._repeats[kind][image] = [(moment(r) + wait, r.reader) for r in reads]
        self._followed = len(self.standings.changed)

    def _need_to_read(self, image: str, kind: Kind) -> Need | None:
        standing = self.standings.of[kind].get(image, UNREAD)
        if standing is UNREAD and image in self.cohort.labels.rejected:
            return None
        if any(ruling.rejected for ruling in standing.rulings):
            return None
        barred = frozenset([*standing.first, *(ruling.reader for ruling in standing.rulings)])
        label, owed_by = standing.label or self.cohort.labels.of(kind).get(image), frozenset[str]()
        reason: Reason = "second" if standing.first else "first"
        if label and label.oldest_read <= self.standings.round_start:
            reason, owed_by = "anew", frozenset(label.readers) - barred - {UNNAMED_READER}
        missing = self._missing_reads(standing, twice=image in self._twice[kind])
        if not (missing or owed_by):
            return None
        prelabel = self.prelabel(image, kind)
        return Need(image, reason, missing, owed_by=owed_by, barred=barred, prelabel=prelabel)

    def _missing_reads(self, standing: Standing, *, twice: bool) -> int:
        # A ruling does not end this, or the audit would never see a read that was miscounted.
        if twice:
            return max(0, 2 - len(self._blind_readers(standing)))
        if standing.label and standing.label.assisted:
            return 1
        return 0 if standing.rulings or standing.first.keys() - self.standings.excluded else 1

    def _blind_readers(self, standing: Standing) -> set[str]:
        readers = {reader for reader, read in standing.first.items() if read.blind}
        return readers - self.standings.excluded

    def _to_read_twice(self, kind: Kind) -> dict[str, None]:
        """A share of the films, drawn by their ids, and more where the audit needs them."""
        share, needed = self._params.review.double_share, self._params.gate.min_images
        if not share:
            return {}
        count = sum(draw < share for draw in self._draws.values())
        twice = dict.fromkeys(self._drawn[: max(count, needed) if self._is_large else count])
        # A film that someone has read blind costs no pre-label.
        standings, labels = self.standings.of[kind], self.cohort.labels.of(kind)
        blind = {i: len(self._blind_readers(standings.get(i, UNREAD))) for i in self._drawn}
        # Nor does one that was labelled in an earlier round.
        free = [i for i in blind if blind[i] or (i in labels and i not in standings)]
        for image in sorted(free, key=lambda image: -blind[image]):
            if len(twice) < needed:
                twice[image] = None
        return twice

    def _to_validate(self, kind: Kind) -> list[str]:
        """Unread films that get no pre-label, since validation needs blind reads."""
        if not self._is_large:
            return []
        labels = self.cohort.labels.of(kind)
        learnable = [image for image in self._drawn if self.cohort.radiographs[image].learnable]
        wanted = round(self._params.split.validation_share * len(learnable))
        wanted -= sum(bool(labels[image].blind_reads) for image in learnable if image in labels)
        return [image for image in learnable if image not in labels][: max(wanted, 0)]

    def _reading_order(self, kind: Kind) -> list[str]:
        """The most useful films come first, with the test films spread evenly among them."""
        films, prelabels = self.cohort.radiographs, self._prelabels
        useful = prelabels.of(kind).reading_order or prelabels.of("points").reading_order
        ranked = dict.fromkeys(i for i in (*useful, *sorted(self._drawn)) if i in self._draws)
        streams = [[i for i in ranked if films[i].learnable == side] for side in (True, False)]
        places = {image: n / len(stream) for stream in streams for n, image in enumerate(stream)}
        return sorted(places, key=places.__getitem__)
