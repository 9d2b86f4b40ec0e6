"""Take the inbox's annotation files into the log of reads."""

from collections import defaultdict
from functools import cached_property, partial
from pathlib import Path

from corvet.domain.manifest import Manifest
from corvet.domain.names import UNNAMED_READER
from corvet.domain.protocol import Protocol
from corvet.domain.read import Read
from corvet.errors import BadFileError, Problem
from corvet.ingest.echo_tables import is_echo
from corvet.ingest.matching import Matcher, NoMatchError
from corvet.ingest.patient_tables import describes_patients
from corvet.ingest.pending_rows import Parsed, match_rows, submit_rows
from corvet.io.annotations.detect import holds_reads, read_annotations
from corvet.io.annotations.geometry import off_the_film
from corvet.io.annotations.plausibility import examined
from corvet.io.image_names import UPLOADED
from corvet.labelling.companions import Companions
from corvet.labelling.provenance import traced_to_prelabels
from corvet.study.folder import Study
from corvet.study.inbox_file import InboxFile
from corvet.study.read_log import ReadLog
from corvet.study.store import Store
from corvet.study.store_schema import NewRow, Row

GO_BACK = "To go back to it, add it with a `time` column"


def import_reads(
    study: Study, store: Store, manifest: Manifest
) -> tuple[list[Read], list[Problem]]:
    """Give every read of a stored film, the new ones included."""
    log, films = ReadLog(study, store, manifest.withdrawn), manifest.stored
    files = [file for file in store.inbox() if not file.is_image]
    problems = submit_rows(study, store, "read", files, partial(_parse, study.protocol, store))
    problems += match_rows(
        store, "read", films, Intake(study.protocol, store, log, manifest).accept
    )
    return [read for read in log.reads.values() if read.image in films], problems


def _parse(protocol: Protocol, store: Store, path: Path, file: InboxFile) -> Parsed:
    if holds_reads(path, file.origin):
        content = traced_to_prelabels(store, read_annotations(path, protocol, file.origin))
    elif describes_patients(path) or is_echo(path):
        return Parsed()
    else:
        raise BadFileError(
            path,
            "not a table of reads (columns image, reader, landmark, x, y), of patients (image, "
            "patient) or of echocardiography (la_ao, lviddn). Mend its header, or take it out of "
            "the inbox",
        )
    parsed = Parsed(refusals=content.refusals, notes=content.notes)
    for annotation in content.annotations:
        reader = annotation.reader or file.reader or content.account or UNNAMED_READER
        read = Read.of(annotation, protocol, reader=reader)
        name = UPLOADED + annotation.image if annotation.uploaded else annotation.image
        parsed.rows.append(NewRow(name, file.site, read.model_dump_json()))
    return parsed


class Intake:
    """Turns a matched row into a read, unless something shows that it may be a mistake."""

    def __init__(self, protocol: Protocol, store: Store, log: ReadLog, manifest: Manifest) -> None:
        self._protocol, self._store = protocol, store
        self._log, self._films = log, manifest.stored
        self._image_of: dict[tuple[str, str, str], str] = {}
        self._rows_on: dict[str, list[Row]] = defaultdict(list)
        for row in store.rows("read", matched=True):
            self._remember(row)

    def accept(self, row: Row) -> str | None:
        read = _read_of(row)
        shape = self._films[read.image].shape
        if problem := off_the_film(read, shape):
            raise NoMatchError(problem)
        if read.regions and not read.shape:
            read = read.model_copy(update={"shape": shape})
        self._check_history(row, read)
        doubt = self._check_marks(row, read)
        note = self._correct_shown(read)
        self._remember(row)
        if is_latest := self._log.append(read):
            self._companions.remember(read)
        if is_latest or note:
            return note or doubt
        replaced = f"repeats a read that {read.reader} has since replaced, so the later one stands"
        return f"{replaced}. {GO_BACK}"

    @cached_property
    def _companions(self) -> Companions:
        latest = self._store.latest_submissions("read")
        pending = self._store.rows("read", matched=False)
        current = [row for row in pending if latest[row.origin] == row.submission or not row.tried]
        matcher = Matcher(self._store.sources(), self._films)
        return Companions(current, matcher, self._log.reads.values())

    def _check_marks(self, row: Row, read: Read) -> str | None:
        """Refuse marks that cannot be the anatomy. A doubt about regions is given with the last."""
        fault, doubt = examined(self._companions.joined(row, read), self._protocol)
        if fault:
            raise NoMatchError(f"{read.reader}'s read is refused: {fault}")
        if doubt and (read.points or list(self._protocol.regions)[-1] in read.regions):
            return f"in {read.reader}'s read, {doubt}"
        return None

    def _remember(self, row: Row) -> None:
        self._image_of[row.origin, row.reference, row.content] = row.image
        self._rows_on[row.image].append(row)

    def _correct_shown(self, read: Read) -> str | None:
        """The same marks may come again to say what their reader had seen."""
        logged = self._log.reads.get(key := read.id)
        if not logged or read.shown in ("unknown", logged.shown) or read.shown_inferred:
            return None
        earlier = map(_read_of, self._rows_on[read.image])
        if any(other.id == key and other.shown == read.shown for other in earlier):
            return f"says shown is {read.shown}, which has since been corrected. {GO_BACK}"
        self._log.correct_shown(key, read.shown)
        return f"{read.reader}'s read is now recorded with shown as {read.shown}"

    def _check_history(self, row: Row, read: Read) -> None:
        if self._image_of.get((row.origin, row.reference, row.content), row.image) != row.image:
            raise NoMatchError("these points were read on another film of this name. Read this one")
        for other in self._rows_on[row.image]:
            if not row.batch or other.batch != row.batch:
                continue
            rival = _read_of(other)
            differs = rival.subject == read.subject and rival.id != read.id
            if differs and not (read.time and rival.time):
                raise NoMatchError(
                    f"{other.origin}, added with it, has another read of this image by "
                    f"{read.reader}. Add each reader's files with their own --reader, "
                    "and a correction after what it corrects"
                )


def _read_of(row: Row) -> Read:
    return Read.model_validate_json(row.content).model_copy(update={"image": row.image})
