"""What the app does for a person: hands out tasks, and takes their work in."""

import secrets
import threading
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from corvet.domain.miscount import is_confirmed
from corvet.domain.protocol import Kind, Protocol
from corvet.domain.read import Drawing, Read
from corvet.errors import BadFileError, CorvetError
from corvet.inference.model import Model
from corvet.ingest.inbox import SAVES, tidy_inbox
from corvet.io.annotations.geometry import off_the_film
from corvet.io.annotations.plausibility import examined
from corvet.io.annotations.saves import Save, Work
from corvet.io.images.decode import decode
from corvet.labelling.app import queues
from corvet.labelling.app.access import Person
from corvet.labelling.app.queues import Assignment, Leases, Mode, Other
from corvet.labelling.app.recounts import Recounts
from corvet.labelling.plan import ReadingPlan, load_plan
from corvet.registry.resolve import resolve
from corvet.study.folder import Study
from corvet.study.records import load_cohort
from corvet.study.store import open_store
from corvet.util.documents import Document

HELD = 3  # images that a page has at hand: the one shown, and those loaded ahead


class Wish(Document):
    mode: Mode
    kind: Kind
    had: list[str] = []  # images that this page has skipped or still holds, oldest first


class Receipt(Document):
    warning: str = ""  # about the count of vertebrae, if the reader should look again


class Desk:
    def __init__(self, root: Path) -> None:
        self._root, self._lock, self._leases = root, threading.Lock(), Leases()
        self._saved: list[Save] = []  # since the plan began to load
        self._seen: list[int] = []
        self.refresh()

    def refresh(self) -> None:
        """Load the study again if a run has changed it. Readers are served meanwhile."""
        study = Study(self._root)
        watched = study.params_file, study.manifest, study.reads, study.labels, study.prelabels
        if (seen := [path.stat().st_mtime_ns for path in watched if path.exists()]) == self._seen:
            return
        with self._lock:
            self._saved = []
        tidy_inbox(study)
        with open_store(study) as store:
            # Asked first, so that a run which ends meanwhile makes a save show twice and not never.
            imported = store.imported_names()
            plan = load_plan(study, load_cohort(study))
            last = plan.standings.last_read
            # The records are written after the store, and an older checkout's lack later reads.
            for read in store.reads(after=last).values():
                plan.standings.add(read)
        for path in sorted(study.saves.glob("[!.]*.json")):
            if f"{SAVES}/{path.name}" not in imported:
                with suppress(BadFileError):  # the next run reports it
                    _follow(study, plan, Save.from_json(path))
        with self._lock:
            for save in self._saved:
                _follow(study, plan, save)
            self.study, self.plan, self._seen = study, plan, seen
            self._recounts = Recounts(study)

    def next(self, person: Person, wish: Wish) -> Assignment | None:
        kind, had = wish.kind, set(wish.had)
        if kind not in self.study.protocol.kinds:
            raise CorvetError(f"The protocol has no {kind}.")
        with self._lock:
            plan = self.plan
            if wish.mode == "read":
                needs = queues.to_read(
                    plan, kind, person, self._leases.of_others(kind, person.name)
                )
                if not (need := next((need for need in needs if need.image not in had), None)):
                    return None
                self._leases.hold(kind, person.name, [*wish.had, need.image][-HELD:])
                return queues.reading(plan, need)
            if wish.mode == "compare":
                images = queues.to_compare(plan, kind, person.name)
            else:
                images = queues.to_adjudicate(plan, kind) if person.adjudicates else iter(())
            if not (image := next((image for image in images if image not in had), None)):
                return None
            if wish.mode == "adjudicate":
                return queues.adjudication(plan, kind, image)
            (read,) = (r for r in plan.standings.latest(image, kind) if r.reader == person.name)
        return self._comparison(read, kind)

    def save(self, person: Person, work: Work) -> Receipt:
        """A read that draws a warning is kept all the same: the audit judges it as it was."""
        if work.purpose == "adjudication" and not person.adjudicates:
            raise CorvetError("Only an adjudicator settles a dispute.")
        protocol, size = self.study.protocol, self.size(work.image)
        now = datetime.now(UTC)
        save = Save(**dict(work), reader=person.name, time=now.isoformat(), size=size)
        reads, faults = _reads_in(save, protocol)
        faults += filter(None, (off_the_film(read, size) for read in reads))
        if reads and not (faults or work.rejected) and (fault := examined(work, protocol).fault):
            faults.append(fault)
        if faults or not reads or len(work.regions) not in (0, len(protocol.regions)):
            raise CorvetError(f"Not saved: {faults[0] if faults else 'the read is not finished'}.")
        receipt = Receipt()
        if (vertebrae := self._miscount(reads)) is not None:
            receipt = Receipt(warning=queues.warning(vertebrae))
            if work.purpose == "adjudication":
                return receipt  # unsaved, since it would settle the dispute
            save = save.model_copy(update={"miscount": vertebrae})
        save.save(
            self.study.saves / f"{now:%Y%m%d-%H%M%S-%f}-{secrets.token_hex(4)}.json", indent=None
        )
        with self._lock:
            self._saved.append(save)
            _follow(self.study, self.plan, save)
        return receipt

    def count_ahead(self, image: str, drawing: Drawing) -> None:
        """It tells nothing, or a reader could mend a count before the audit had seen it."""
        read = Read(image=image, points=drawing.points, reader="", shown="unknown", time=None)
        whole = read.points.keys() == self.study.protocol.landmarks.keys()
        if whole and not off_the_film(read, self.size(image)):
            self._recounts.miscount(read)

    def _miscount(self, reads: list[Read]) -> int | None:
        for read in reads:
            if (vertebrae := self._recounts.miscount(read)) is not None:
                confirmed = is_confirmed(
                    read, self.plan.standings.confirmations(read), self.study.protocol
                )
                return None if confirmed else vertebrae
        return None

    def size(self, image: str) -> tuple[int, int]:
        if image not in self.plan.cohort.radiographs:
            raise CorvetError("The study has no such image.")
        return self.plan.cohort.radiographs[image].shape

    def _comparison(self, read: Read, kind: Kind) -> Assignment:
        for name in ("champion", "candidate", "prelabel"):
            with suppress(CorvetError):
                folder = resolve(name, self._root)
                model = _model(folder, folder.stat().st_mtime_ns)
                if kind in model.protocol.kinds:
                    break
        else:
            raise CorvetError(f"The study has no model of {kind} yet. Use `corvet run`.")
        answer = model.measure(decode(self.study.image(read.image)).pixels)
        refused = answer.flags or (kind == "regions" and answer.region_flags)
        text = f"not measured: {answer.reason}" if refused else ""
        other = Other(name=f"Model ({name})", text=text, **{kind: getattr(answer, kind)})
        drawing, size = Drawing(points=read.points, regions=read.regions), self.size(read.image)
        return Assignment(image=read.image, size=size, drawing=drawing, others=[other])


def _reads_in(save: Save, protocol: Protocol) -> tuple[list[Read], list[str]]:
    """A save's reads, and why any part of it is refused."""
    content = save.annotations(protocol)
    reads = [
        Read.of(a, protocol, reader=save.reader, image=save.image) for a in content.annotations
    ]
    return reads, content.refusals


def _follow(study: Study, plan: ReadingPlan, save: Save) -> None:
    for read in _reads_in(save, study.protocol)[0]:
        plan.standings.add(read, save.miscount)


@lru_cache(maxsize=2)
def _model(folder: Path, changed: int) -> Model:
    return Model(folder)
