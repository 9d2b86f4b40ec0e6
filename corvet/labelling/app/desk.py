"""What the app does for a person: hands out tasks, and takes their work in."""

import secrets
import threading
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from corvet.domain.miscount import is_confirmed
from corvet.domain.protocol import Kind
from corvet.domain.read import Drawing, Read
from corvet.errors import CorvetError
from corvet.inference.model import Model
from corvet.io.annotations.geometry import off_the_film
from corvet.io.annotations.saves import Save, Work
from corvet.io.images.decode import decode
from corvet.labelling.app import queues
from corvet.labelling.app.access import Person
from corvet.labelling.app.queues import Leases, Mode, Other, Task, was_disputed
from corvet.labelling.app.recounts import Recounts
from corvet.labelling.board import Board
from corvet.registry.resolve import resolve
from corvet.study.folder import Study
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
        self._saved: list[Save] = []  # since the board began to load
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
        board = Board(study)
        with self._lock:
            for save in self._saved:
                board.add(save)
            self.study, self.board, self._seen = study, board, seen
            self._recounts = Recounts(study)

    def next(self, person: Person, wish: Wish) -> Task | None:
        kind, had = wish.kind, set(wish.had)
        if kind not in self.board.protocol.kinds:
            raise CorvetError(f"The protocol has no {kind}.")
        with self._lock:
            board = self.board
            if wish.mode == "adjudicate":
                queue = queues.to_adjudicate(board, kind) if person.adjudicates else iter(())
            elif wish.mode == "compare":
                queue = queues.to_compare(board, kind, person.name)
            else:
                queue = queues.to_read(
                    board, kind, person.name, self._leases.of_others(kind, person.name)
                )
            if wish.mode == "read" and person.adjudicates:  # who may have seen the others' reads
                back = board.to_recount(kind, person.name)
                queue = (p for p in queue if p[0] in back or not was_disputed(board, kind, p[0]))
            if not (found := next((pair for pair in queue if pair[0] not in had), None)):
                return None
            if wish.mode == "adjudicate":
                return queues.adjudication(board, kind, found[0])
            if wish.mode == "read":
                self._leases.hold(kind, person.name, [*wish.had, found[0]][-HELD:])
                return queues.reading(board, kind, person.name, *found)
            (own,) = (read for read in board.latest(found[0], kind) if read.reader == person.name)
        return self._comparison(own, kind)

    def save(self, person: Person, work: Work) -> Receipt:
        """A read that draws a warning is kept all the same: the audit judges it as it was."""
        if work.purpose == "adjudication" and not person.adjudicates:
            raise CorvetError("Only an adjudicator settles a dispute.")
        protocol, size = self.board.protocol, self.size(work.image)
        now = datetime.now(UTC)
        save = Save(**dict(work), reader=person.name, time=now.isoformat(), size=size)
        found = save.annotations(protocol)
        reads = [
            Read.of(one, protocol, reader=person.name, image=work.image)
            for one in found.annotations
        ]
        faults = [*found.refusals, *filter(None, (off_the_film(read, size) for read in reads))]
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
            self.board.add(save)
        return receipt

    def count_ahead(self, image: str, drawing: Drawing) -> None:
        """It tells nothing, or a reader could mend a count before the audit had seen it."""
        read = Read(image=image, points=drawing.points, reader="", shown="unknown", time=None)
        whole = read.points.keys() == self.board.protocol.landmarks.keys()
        if whole and not off_the_film(read, self.size(image)):
            self._recounts.miscount(read)

    def _miscount(self, reads: list[Read]) -> int | None:
        board = self.board
        for read in reads:
            if (vertebrae := self._recounts.miscount(read)) is not None:
                confirmed = is_confirmed(read, board.confirmations(read), board.protocol)
                return None if confirmed else vertebrae
        return None

    def size(self, image: str) -> tuple[int, int]:
        if image not in self.board.manifest.images:
            raise CorvetError("The study has no such image.")
        return self.board.manifest.images[image].shape

    def _comparison(self, own: Read, kind: Kind) -> Task:
        for name in ("champion", "candidate", "prelabel"):
            with suppress(CorvetError):
                folder = resolve(name, self._root)
                model = _model(folder, folder.stat().st_mtime_ns)
                if kind in model.protocol.kinds:
                    break
        else:
            raise CorvetError(f"The study has no model of {kind} yet. Use `corvet run`.")
        found = model.measure(decode(self.study.image(own.image)).pixels)
        refused = found.flags or (kind == "regions" and found.region_flags)
        text = f"not measured: {found.reason}" if refused else ""
        other = Other(name=f"Model ({name})", text=text, **{kind: getattr(found, kind)})
        drawing = Drawing(points=own.points, regions=own.regions)
        return Task(image=own.image, size=self.size(own.image), drawing=drawing, others=[other])


@lru_cache(maxsize=2)
def _model(folder: Path, changed: int) -> Model:
    return Model(folder)
