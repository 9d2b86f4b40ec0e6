"""Unpack the inbox's zip files into the private folder, where their members count as its files."""

import shutil
import stat
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from corvet.errors import BadFileError, Problem
from corvet.ingest import dogheart
from corvet.ingest.inbox import content_digest
from corvet.io.images.limits import MAX_BYTES
from corvet.study.folder import Study
from corvet.study.inbox_file import InboxFile, signature
from corvet.util.documents import Record
from corvet.util.files import FULL_DISK, MAX_DEPTH, digest, walk

MAX_NESTING = 3
MAX_MEMBERS = 500_000
MAX_UNPACKED = 500_000_000_000
# A larger archive may grow only so many times. Raw films shrink to a tenth at best.
FREE_BYTES, MAX_GROWTH = 200_000_000, 100
INDEX = ".index.json"


class Index(Record):
    digests: dict[str, str] = {}  # by path within the archive
    faults: dict[str, str] = {}


def unpacked(study: Study, files: list[InboxFile]) -> tuple[list[InboxFile], list[Problem]]:
    """With each zip replaced by its members."""
    home, members, problems = study.private / "unpacked", [], []
    present = {file.digest for file in files if file.is_zip}
    for folder in list(home.glob("*")):
        if folder.name not in present:
            shutil.rmtree(folder)
    for file in files:
        if not file.is_zip:
            members.append(file)
            continue
        try:
            index = _index(file.unchanged_path(study), folder := home / (file.digest or "unread"))
        except BadFileError as error:
            index = Index(faults={"": error.reason})
        else:
            members += _members(study, file, folder, index)
        problems += [
            Problem(f"{file.origin}/{n}".rstrip("/"), why) for n, why in index.faults.items()
        ]
    return members, problems


def _members(study: Study, file: InboxFile, folder: Path, index: Index) -> Iterator[InboxFile]:
    layout = cache(dogheart.split_of)
    for name, content in index.digests.items():
        if (path := folder / name).exists():  # unless its patient was withdrawn
            yield file._replace(
                name=f"{file.name}/{name}",
                origin=f"{file.origin}/{name}",
                split=file.split or layout(path.parent),
                signature=signature(path),
                digest=content,
                place=path.relative_to(study.root).as_posix(),
            )


def _index(path: Path, folder: Path) -> Index:
    if not (folder / INDEX).exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        room = min(MAX_UNPACKED, max(FREE_BYTES, MAX_GROWTH * path.stat().st_size))
        unpacker = _Unpacker(folder, room)
        try:
            unpacker.unpack(path, folder, depth=1)
        except BadFileError:
            shutil.rmtree(folder)
            raise
        digests = {
            part.relative_to(folder).as_posix(): content_digest(part) for part in walk(folder)
        }
        Index(digests=digests, faults=unpacker.faults).save(folder / INDEX, indent=None)
    return Index.load(folder / INDEX)


class _Unpacker:
    """The limits count an archive together with those inside it."""

    def __init__(self, root: Path, room: int) -> None:
        self._root, self._room, self._members = root, room, MAX_MEMBERS
        self.faults: dict[str, str] = {}

    def unpack(self, path: Path, folder: Path, *, depth: int) -> None:
        if depth > MAX_NESTING:
            raise BadFileError(path, f"holds zip files over {MAX_NESTING} deep. Unpack it")
        try:
            archive = zipfile.ZipFile(path)
        except zipfile.BadZipFile, ValueError, NotImplementedError, OSError:
            raise BadFileError(path, "not a whole zip file. Copy it again") from None
        with archive:
            for member, target in self._planned(path, archive, folder).items():
                self._extract(archive, member, target, depth)

    def _planned(
        self, path: Path, archive: zipfile.ZipFile, folder: Path
    ) -> dict[zipfile.ZipInfo, Path]:
        plan = {}
        for member in archive.infolist():
            parts = [
                part for part in member.filename.replace("\\", "/").split("/") if part.strip(".")
            ]
            if parts and not (member.is_dir() or stat.S_ISLNK(member.external_attr >> 16)):
                plan[member] = folder.joinpath(*parts)
        self._room -= sum(member.file_size for member in plan)
        self._members -= len(plan)
        deepest = max((len(part.parts) for part in plan.values()), default=0) - len(
            self._root.parts
        )
        if self._room < 0 or self._members < 0 or deepest > MAX_DEPTH:
            limits = (
                f"{MAX_GROWTH} times its size, {MAX_MEMBERS:,} files or {MAX_DEPTH} folders deep"
            )
            raise BadFileError(path, f"unpacks to over {limits}. Unpack it, and add what is wanted")
        return plan

    def _extract(
        self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path, depth: int
    ) -> None:
        name, nested = target.relative_to(self._root).as_posix(), target.suffix.lower() == ".zip"
        draft = self._root / f".{digest(name)}"
        try:
            if member.file_size > MAX_BYTES and not nested:
                raise BadFileError(name, f"larger than {MAX_BYTES:,} bytes. Export a smaller part")
            if target.exists():
                raise BadFileError(name, "the zip has two files of this name. Rename part")
            with archive.open(member) as source, draft.open("wb") as copy:
                shutil.copyfileobj(source, copy, 1 << 20)
            target.parent.mkdir(parents=True, exist_ok=True)
            if nested:
                self.unpack(draft, target, depth=depth + 1)
            else:
                draft.rename(target)
        except BadFileError as error:
            self.faults[name] = error.reason
        except Exception as error:  # each way of compressing has errors of its own
            if getattr(error, "errno", None) in FULL_DISK:
                raise
            self.faults[name] = "damaged, or locked with a password. Unpack the zip, and add that"
        finally:
            draft.unlink(missing_ok=True)
