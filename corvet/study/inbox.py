"""The inbox: files that `add` copied in batches, and files dropped there by hand."""

import os
import shutil
import tempfile
from collections import Counter
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from corvet.documents import Record
from corvet.errors import BadFileError, CorvetError
from corvet.files import ANNOTATION_SUFFIXES, file_digest, walk
from corvet.labels.formats.mask_folders import is_mask
from corvet.study import dogheart
from corvet.study.folder import Study, make_private
from corvet.study.manifest import Split
from corvet.study.store import Store
from corvet.tables import TABLE_SUFFIXES

RECEIPT = ".receipt.json"
DROPPED = "data/inbox"  # the origin of files that were put there by hand


class Receipt(Record):
    """What `add` was told. The batch's folder n holds what came from `parents[n]`."""

    parents: list[str] = []
    reader: str | None = None
    site: str = ""
    splits: dict[str, Split] = {}  # by folder within the batch


class InboxFile(NamedTuple):
    name: str  # its path in the inbox
    origin: str  # where it was added from, which is the name that its owner knows
    batch: str
    reader: str | None
    site: str
    split: Split | None
    signature: str  # changes whenever the content may have
    digest: str  # empty where the file cannot be read

    @property
    def is_table(self) -> bool:
        return self.name.lower().endswith(tuple(TABLE_SUFFIXES))

    @property
    def is_image(self) -> bool:
        """Content decides what an image is, so any other file is tried as one."""
        labels = self.name.lower().endswith(ANNOTATION_SUFFIXES) or is_mask(self.origin)
        return not (self.is_table or labels)

    def unchanged_path(self, study: Study) -> Path:
        path = study.inbox / self.name
        if _signature(path) != self.signature:
            raise BadFileError(path, "changed during the run. The next run takes it in")
        return path


def add(
    study: Study, paths: list[Path], *, reader: str | None, site: str, split: Split | None
) -> Counter[Split | None]:
    """Copy files in as one batch, all or none. Returns how many were given each split."""
    copies, parents = _plan(study, paths)
    layout = cache(dogheart.split_of)
    given = {name: split or layout(source.parent) for name, source in copies.items()}
    splits = {name.parent.as_posix(): one for name, one in given.items() if one}
    with tempfile.TemporaryDirectory(prefix=".", dir=make_private(study.inbox)) as scratch:
        batch = Path(scratch) / "batch"
        for name, source in copies.items():
            _copy(source, batch / name)
        Receipt(parents=parents, reader=reader, site=site, splits=splits).save(batch / RECEIPT)
        batch.rename(study.inbox / datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f"))
    return Counter(given.values())


def _plan(study: Study, paths: list[Path]) -> tuple[dict[Path, Path], list[str]]:
    parents: dict[Path, int] = {}
    copies = {}
    for path in (Path(os.path.abspath(path)) for path in paths):  # noqa: PTH100 (keeps link names)
        if study.inbox.is_relative_to(path.resolve()) or path.resolve().is_relative_to(study.inbox):
            raise BadFileError(path, "holds the inbox or lies in it. Add files from elsewhere")
        number = parents.setdefault(path.parent, len(parents))
        for source in walk(path):
            if _printable(str(source)) != str(source):
                raise BadFileError(_printable(str(source)), "the name is not UTF-8. Rename it")
            copies[str(number) / source.relative_to(path.parent)] = source
    if not copies:
        raise CorvetError(f"There are no files in {', '.join(map(str, paths))}. Check the path.")
    return copies, [parent.as_posix() for parent in parents]


def _copy(source: Path, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    except OSError as error:
        reason = f"cannot be copied ({error.strerror or error}), so nothing was added. Mend that"
        raise BadFileError(source, reason) from None


def scan(study: Study, store: Store) -> list[InboxFile]:
    """The inbox now, oldest batch first. Only files changed since the last listing are hashed."""
    known = {(file.name, file.signature): file.digest for file in listing(store)}
    receipt_of = cache(lambda batch: Receipt.load(study.inbox / batch / RECEIPT))
    layout = cache(dogheart.split_of)
    files = []
    start = len(study.inbox.as_posix()) + 1
    for path in walk(study.inbox) if study.inbox.exists() else ():
        name = _printable(path.as_posix()[start:])
        batch, _, within = name.partition("/")
        number, _, rest = within.partition("/")
        receipt = receipt_of(batch) if within else Receipt()
        if number.isdecimal() and int(number) < len(receipt.parents):
            origin = f"{receipt.parents[int(number)].rstrip('/')}/{rest}"
            split = receipt.splits.get(within.rpartition("/")[0])
        else:
            origin, batch, split = f"{DROPPED}/{name}", "", layout(path.parent)
        signature = _signature(path)
        content = known.get((name, signature)) or _digest(path)
        files.append(
            InboxFile(name, origin, batch, receipt.reader, receipt.site, split, signature, content)
        )
    return sorted(files, key=lambda file: not file.batch)


def listing(store: Store) -> list[InboxFile]:
    """The inbox as the run found it, so that all of its stages see the same files."""
    return [InboxFile(*row) for row in store.execute("SELECT * FROM listing ORDER BY rowid")]


def save_listing(store: Store, files: list[InboxFile]) -> None:
    store.execute("DELETE FROM listing")
    store.executemany("INSERT OR IGNORE INTO listing VALUES (?, ?, ?, ?, ?, ?, ?, ?)", files)


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _signature(path: Path) -> str:
    try:
        stat = path.stat()
    except OSError:
        return ""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def _digest(path: Path) -> str:
    try:
        return file_digest(path)
    except OSError:
        return ""  # the stage that opens it says why
