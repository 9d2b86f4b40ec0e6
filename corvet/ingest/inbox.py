"""The inbox: files that `add` copied in batches, and files dropped there by hand."""

import os
import shutil
import tempfile
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from corvet.domain.radiograph import Split
from corvet.errors import BadFileError, CorvetError
from corvet.ingest import dogheart
from corvet.io.images.limits import MAX_BYTES
from corvet.study.folder import Study, make_private
from corvet.study.inbox_file import InboxFile, signature
from corvet.study.store import Store
from corvet.util.documents import Record
from corvet.util.files import file_digest, is_broken_link, walk, walk_names

RECEIPT = ".receipt.json"
DROPPED = "data/inbox"  # the origin of files that were put there by hand
SAVES = "review"  # the folder that saves are listed under, and that release 0.1.0 kept them in
QUIET_SECONDS = 3  # for which such a file must stay as it is


class Receipt(Record):
    """What `add` was told. The batch's folder n holds what came from `parents[n]`."""

    parents: list[str] = []
    reader: str | None = None
    site: str = ""
    splits: dict[str, Split] = {}  # by folder within the batch


class Added(NamedTuple):
    splits: Counter[Split | None]  # how many files were given each
    broken_links: list[Path]

    def raise_for_links(self) -> None:
        reason = "is a link to something that is not there, so it was not added"
        fix = "Mount its drive or mend the link, and add it again."
        if lines := [f"{link}: {reason}. {fix}" for link in self.broken_links]:
            more = [f"So are {len(lines) - 10} more."] if lines[10:] else []
            raise CorvetError("\n".join(lines[:10] + more))


def add(
    study: Study, paths: list[Path], *, reader: str | None, site: str, split: Split | None
) -> Added:
    """Copy files in as one batch. Either all that can be found are copied, or none is."""
    planned, parents = _plan(study, paths)
    broken = set(filter(is_broken_link, planned.values()))
    copies = {name: source for name, source in planned.items() if source not in broken}
    layout = cache(dogheart.split_of)
    given = {name: split or layout(source.parent) for name, source in copies.items()}
    splits = {name.parent.as_posix(): chosen for name, chosen in given.items() if chosen}
    inbox = make_private(study.inbox)
    with _adding(study), tempfile.TemporaryDirectory(prefix=".", dir=inbox) as scratch:
        batch = Path(scratch) / "batch"
        for name, source in copies.items():
            _copy(source, batch / name)
        if copies:
            Receipt(parents=parents, reader=reader, site=site, splits=splits).save(batch / RECEIPT)
            batch.rename(inbox / datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f"))
    return Added(Counter(given.values()), sorted(broken))


def tidy_inbox(study: Study, *, wait: bool = False) -> None:
    """Remove what a killed `add` left, and move any saves of release 0.1.0 out of harm's way."""
    with suppress(Timeout), _adding(study).acquire(timeout=-1 if wait else 0):
        for scratch in list(study.inbox.glob(".*/batch")):
            shutil.rmtree(scratch.parent)
    for save in list((study.inbox / SAVES).glob("????????-??????-*.json")):
        study.saves.mkdir(exist_ok=True)
        save.move_into(study.saves)


def _adding(study: Study) -> FileLock:
    return FileLock(study.private / "add.lock")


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
        before = signature(source)
        if _is_oversized(source):
            with target.open("wb") as file:  # its size alone gets it refused
                file.truncate(source.stat().st_size)
        else:
            shutil.copyfile(source, target)
        if signature(source) != before:
            raise BadFileError(source, "is still being written, so nothing was added. Try again")
    except OSError as error:
        reason = f"cannot be copied ({error.strerror or error}), so nothing was added. Mend that"
        raise BadFileError(source, reason) from None


def scan(study: Study, store: Store) -> list[InboxFile]:
    """List the inbox, oldest batch first. A file is hashed again only if it has changed."""
    known = store.file_hashes()
    files, start = [], len(study.inbox.as_posix()) + 1
    paths = walk_names(str(study.inbox)) if study.inbox.exists() else ()
    receipt_of = cache(lambda batch: Receipt.load(study.inbox / batch / RECEIPT))
    for folder, siblings in groupby(paths, lambda path: path.rpartition("/")[0]):
        batch, _, within = (inner := _printable(folder[start:])).partition("/")
        number, _, rest = within.partition("/")
        receipt = receipt_of(batch) if batch else Receipt()
        if number.isdecimal() and int(number) < len(receipt.parents):
            home = f"{receipt.parents[int(number)].rstrip('/')}/{rest}".rstrip("/")
            given = batch, receipt.reader, receipt.site, receipt.splits.get(within)
        else:
            home = f"{DROPPED}/{inner}".rstrip("/")
            given = "", receipt.reader, receipt.site, dogheart.split_of(Path(folder))
        for path in siblings:
            name, state = _printable(path[start:]), signature(path)
            content = known.get((name, state)) or content_digest(Path(path))
            files.append(
                InboxFile(name, f"{home}/{name.rpartition('/')[2]}", *given, state, content)
            )
    for save in sorted(study.saves.glob("[!.]*.json")):
        name, state = f"{SAVES}/{save.name}", signature(save)
        place = save.relative_to(study.root).as_posix()
        content = known.get((name, state)) or content_digest(save)
        files.append(InboxFile(name, place, "", None, "", None, state, content, place))
    return sorted(files, key=lambda file: not file.batch)


def settled(study: Study, files: list[InboxFile]) -> tuple[list[InboxFile], list[InboxFile]]:
    """Part the files that are whole from those that are still being copied in."""
    now = time.time_ns()
    ages = {
        file: (now - int(file.signature.split()[-1])) / 1e9
        for file in files
        if file.signature and not (file.batch or file.place)
    }
    if recent := {file: age for file, age in ages.items() if abs(age) < QUIET_SECONDS}:
        time.sleep(QUIET_SECONDS - max(0, min(recent.values())))
    growing = {file for file in recent if signature(file.path(study)) != file.signature}
    return [file for file in files if file not in growing], sorted(growing)


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _is_oversized(path: Path) -> bool:
    return path.stat().st_size > MAX_BYTES and path.suffix.lower() != ".zip"


def content_digest(path: Path) -> str:
    try:
        return "" if _is_oversized(path) else file_digest(path)
    except OSError:
        return ""  # the stage that opens it says why
