"""Take the inbox's annotation files into the store of reads, and write its snapshot."""

from functools import partial
from pathlib import Path

from corvet.errors import BadFileError
from corvet.images import spaces
from corvet.labels.formats.detect import is_annotation, read_annotations
from corvet.labels.reads import Read, Reads, in_order
from corvet.protocol.model import Protocol
from corvet.study import claims, patients
from corvet.study.claims import Claim, Parsed
from corvet.study.folder import Study
from corvet.study.inbox import InboxFile, listing
from corvet.study.manifest import Manifest
from corvet.study.matching import NoMatchError
from corvet.study.store import Problem, Store, open_store, replace_problems
from corvet.tables import has_columns

UNNAMED_READER = "unnamed"

# Tools differ by a pixel on where the image starts.
FRAME_MARGIN = 1.5


class Ledger:
    """The store's reads, with any that only the snapshot has, as in a clone."""

    def __init__(self, store: Store, snapshot: Reads) -> None:
        self._store = store
        rows = store.execute("SELECT id, content FROM reads ORDER BY number")
        self.reads = {key: Read.model_validate_json(content) for key, content in rows}
        self._latest: dict[tuple[str, str], str] = {
            (read.image, read.reader): key for key, read in self.reads.items()
        }
        for read in snapshot.reads:
            self.append(read)

    def append(self, read: Read) -> bool:
        """False where the read is one that its reader has since replaced."""
        key = read.id
        if key not in self.reads:
            read = self.reads[key] = read.model_copy(update={"number": len(self.reads) + 1})
            self._latest[read.image, read.reader] = key
            row = (read.number, key, read.model_dump_json())
            self._store.execute("INSERT INTO reads VALUES (?, ?, ?)", row)
        return self._latest[read.image, read.reader] == key


def import_reads(study: Study, manifest: Manifest) -> tuple[list[Read], list[Problem]]:
    with open_store(study) as store:
        ledger = Ledger(store, Reads.load(study.reads))
        files = [file for file in listing(store) if not file.is_image]
        problems = claims.submit(study, store, "read", files, partial(_parse, study.protocol))
        accept = partial(_accept, ledger, manifest, study.protocol)
        problems += claims.settle(store, "read", manifest.images, accept)
        replace_problems(store, "import_reviews", problems)
    reads = [read for read in ledger.reads.values() if read.image in manifest.images]
    Reads(reads=reads).save(study.reads, indent=None)
    return reads, problems


def _parse(protocol: Protocol, path: Path, file: InboxFile) -> Parsed:
    if not is_annotation(path):
        if has_columns(path, patients.COLUMNS):
            return Parsed()
        raise BadFileError(
            path,
            "not a table of reads (columns image, reader, landmark, x, y) "
            "or of patients (image, patient). Mend its header, or take it out of the inbox",
        )
    found = read_annotations(path, protocol)
    parsed = Parsed(refusals=found.refusals, notes=found.notes)
    for annotation in found.annotations:
        reader = annotation.reader or file.reader or UNNAMED_READER
        read = Read.of(annotation, protocol, reader=reader)
        parsed.claims.append(Claim(annotation.image, file.site, read.model_dump_json()))
    return parsed


def _accept(
    ledger: Ledger, manifest: Manifest, protocol: Protocol, image: str, content: str
) -> str | None:
    read = Read.model_validate_json(content).model_copy(update={"image": image})
    entry, points = manifest.images[image], in_order(read.points, protocol)
    within = spaces.inside(points, (entry.height, entry.width), margin=FRAME_MARGIN)
    if not within.all():
        raise NoMatchError(
            f"{list(protocol.landmarks)[within.argmin()]} lies outside the image, which is "
            f"{entry.width} x {entry.height}. Give points in its own pixels and add the file again"
        )
    if max(points.max(axis=0) - points.min(axis=0)) <= 1:
        raise NoMatchError("the points span one pixel at most. Give them in pixels, not fractions")
    if not ledger.append(read):
        return (
            f"repeats a read that {read.reader} has since replaced, so the later one stands. "
            "To go back to it, add it with a `time` column"
        )
    return None
