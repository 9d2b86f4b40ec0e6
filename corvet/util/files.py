"""Write, list and hash files."""

import errno
import hashlib
import os
import threading
from collections.abc import Iterator
from pathlib import Path

from corvet.errors import BadFileError

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".dcm", ".dicom")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
ANNOTATION_SUFFIXES = (".mat", ".json", ".xml", ".zip")

# What operating systems and office programs leave in folders, and an export's set-up for its tool.
CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "dicomdir"}
CLUTTER |= {"labelling-config.txt", "cvat-labels.txt"}
UNFINISHED = (".part", ".partial", ".filepart", ".crdownload")
FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
MAX_DEPTH = 64  # folders within folders


def is_dicom(path: Path) -> bool:
    """Recognise DICOM by its preamble or, as old systems omit that, a first tag of group 2 or 8."""
    with path.open("rb") as file:
        start = file.read(132)
    return start[128:] == b"DICM" or start[:2] + start[3:4] in (b"\2\0\0", b"\x08\0\0")


def is_broken_link(path: Path) -> bool:
    return path.is_symlink() and not path.exists()


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a reader, or a crash, finds the old or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{threading.get_native_id()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def walk(path: Path) -> Iterator[Path]:
    """Yield the file itself, or the files under a folder in order of name, except hidden ones."""
    return map(Path, walk_names(str(path))) if path.is_dir() else iter([path])


def walk_names(folder: str, _above: tuple[str, ...] = ()) -> Iterator[str]:
    """Walk a folder as strings, since making a Path takes longer than listing a file."""
    real = os.path.realpath(folder)
    if real in _above:  # a link back to a folder that holds it
        return
    if len(_above) > MAX_DEPTH:
        raise BadFileError(_above[0], f"has folders over {MAX_DEPTH} deep. Move the files up")
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        name = entry.name.lower()
        if name.startswith((".", "~$")) or name in CLUTTER or name.endswith(UNFINISHED):
            continue
        if entry.is_dir():
            yield from walk_names(entry.path, (*_above, real))
        elif entry.is_file() or is_broken_link(Path(entry.path)):  # Its reader reports the link.
            yield entry.path


def digest(*parts: bytes | str) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        content = os.fsencode(part)
        hashed.update(len(content).to_bytes(8))
        hashed.update(content)
    return hashed.hexdigest()


def file_digest(path: Path, method: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, method).hexdigest()


def folder_digest(folder: Path) -> str:
    return digest(*(f"{p.relative_to(folder).as_posix()} {file_digest(p)}" for p in walk(folder)))
