"""Take the inbox's annotation files into the store of reads, and write its snapshot."""

from collections import defaultdict
from functools import partial
from pathlib import Path

from corvet.domain.manifest import Manifest
from corvet.domain.names import UNNAMED_READER
from corvet.domain.protocol import Protocol
from corvet.domain.read import Read, Reads
from corvet.errors import BadFileError, Note, Problem
from corvet.ingest import pending_rows as claims
from corvet.ingest.echo_tables import is_echo
from corvet.ingest.inbox import listing
from corvet.ingest.matching import NoMatchError
from corvet.ingest.patient_tables import describes_patients
from corvet.ingest.pending_rows import Claim, Kept, Parsed
from corvet.io.annotations.detect import holds_reads, read_annotations
from corvet.io.annotations.geometry import off_the_film
from corvet.labelling.provenance import traced_to_offers
from corvet.study.folder import Study
from corvet.study.inbox_file import InboxFile
from corvet.study.read_log import Ledger
from corvet.study.store import Store, open_store, original_names, replace_problems


def import_reads(study: Study, manifest: Manifest) -> tuple[list[Read], list[Problem]]:
    with open_store(study) as store:
        ledger = Ledger(study, store, manifest.withdrawn)
        files = [file for file in listing(store) if not file.is_image]
        problems = claims.submit(
            study, store, "read", files, partial(_parse, study.protocol, store)
        )
        accept = Intake(store, ledger, manifest).accept
        problems += claims.settle(store, "read", manifest.images, accept)
        problems += _unfinished(store, ledger, study.protocol)
        replace_problems(store, "import_reviews", problems)
    reads = [read for read in ledger.reads.values() if read.image in manifest.images]
    Reads(reads=reads).save(study.reads, indent=None)
    return reads, problems


def _unfinished(store: Store, ledger: Ledger, protocol: Protocol) -> list[Problem]:
    drawn: dict[tuple[str, str], set[str]] = defaultdict(set)
    for read in ledger.reads.values():
        drawn[read.image, read.reader].update(read.regions)
    lacking = {key: protocol.regions.keys() - names for key, names in drawn.items() if names}
    files = original_names(store) if any(lacking.values()) else {}
    return [
        Note(files.get(image, image), f"{reader} has yet to draw {min(names)}")
        for (image, reader), names in lacking.items()
        if names
    ]


def _parse(protocol: Protocol, store: Store, path: Path, file: InboxFile) -> Parsed:
    if holds_reads(path, file.origin):
        found = traced_to_offers(store, read_annotations(path, protocol, file.origin))
    elif describes_patients(path) or is_echo(path):
        return Parsed()
    else:
        raise BadFileError(
            path,
            "not a table of reads (columns image, reader, landmark, x, y), of patients (image, "
            "patient) or of echocardiography (la_ao, lviddn). Mend its header, or take it out of "
            "the inbox",
        )
    parsed = Parsed(refusals=found.refusals, notes=found.notes)
    for annotation in found.annotations:
        reader = annotation.reader or file.reader or found.account or UNNAMED_READER
        read = Read.of(annotation, protocol, reader=reader)
        parsed.claims.append(Claim(annotation.image, file.site, read.model_dump_json()))
    return parsed


class Intake:
    """Turns a matched claim into a read, unless something shows that it may be a mistake."""

    def __init__(self, store: Store, ledger: Ledger, manifest: Manifest) -> None:
        self._ledger, self._manifest = ledger, manifest
        self._image_of: dict[tuple[str, str, str], str] = {}
        self._in_batch: dict[tuple[str, str], list[Kept]] = defaultdict(list)
        for claim in claims.kept(store, "read", matched=True):
            self._remember(claim)

    def accept(self, claim: Kept) -> str | None:
        read = _read_of(claim)
        self._check_frame(read)
        if read.regions and not read.shape:
            read = read.model_copy(update={"shape": self._manifest.images[read.image].shape})
        self._check_history(claim, read)
        self._remember(claim)
        if self._ledger.append(read):
            return None
        return (
            f"repeats a read that {read.reader} has since replaced, so the later one stands. "
            "To go back to it, add it with a `time` column"
        )

    def _remember(self, claim: Kept) -> None:
        self._image_of[claim.origin, claim.reference, claim.content] = claim.image
        if claim.batch:
            self._in_batch[claim.batch, claim.image].append(claim)

    def _check_frame(self, read: Read) -> None:
        if problem := off_the_film(read, self._manifest.images[read.image].shape):
            raise NoMatchError(problem)

    def _check_history(self, claim: Kept, read: Read) -> None:
        earlier = self._image_of.get((claim.origin, claim.reference, claim.content), claim.image)
        if earlier != claim.image:
            raise NoMatchError("these points were read on another film of this name. Read this one")
        for other in self._in_batch.get((claim.batch, claim.image), []):
            rival = _read_of(other)
            if (
                rival.subject == read.subject
                and rival.id != read.id
                and not (read.time and rival.time)
            ):
                raise NoMatchError(
                    f"{other.origin}, added with it, has another read of this image by "
                    f"{read.reader}. Add each reader's files with their own --reader, "
                    "and a correction after what it corrects"
                )


def _read_of(claim: Kept) -> Read:
    return Read.model_validate_json(claim.content).model_copy(update={"image": claim.image})
