"""Tell annotation files from others by name, and their formats from each other by content."""

import json
import zipfile
import zlib
from pathlib import Path

from corvet.domain.annotation import AnnotationFile
from corvet.domain.protocol import Protocol
from corvet.errors import BadFileError
from corvet.io.annotations import coco, cvat, label_studio, labelme, long_csv, masks, mat, saves
from corvet.io.annotations.mask_folders import is_mask, mask_folder
from corvet.io.annotations.sizes import MAX_BYTES, check_bytes, check_entries
from corvet.io.tables import has_columns
from corvet.util.files import ANNOTATION_SUFFIXES, TABLE_SUFFIXES

BY_KEY = {
    "corvet": saves.read,
    "shapes": labelme.read,
    "images": coco.read,
    "data": label_studio.read,
}
WRITERS = {
    "labelme": labelme.write,
    "label-studio": label_studio.write,
    "cvat": cvat.write,
    "coco": coco.write,
    "mat": mat.write,
    "csv": long_csv.write,
}


def holds_reads(path: Path, origin: str = "") -> bool:
    """Say whether this is an annotation file.

    For a table a landmark column is enough, so that one that lacks x gets an error that says so.
    """
    if is_table(path):
        return has_columns(path, ["landmark"])
    return path.suffix.lower() in ANNOTATION_SUFFIXES or is_mask(origin)


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES


def read_annotations(path: Path, protocol: Protocol, origin: str = "") -> AnnotationFile:
    """Read a file of any format. `origin` is its original path, which names a mask's region."""
    if is_mask(origin) and (folder := mask_folder(origin.rpartition("/")[0])):
        return masks.read(path, protocol, folder.region)
    if is_table(path):
        return long_csv.read(path, protocol)
    content = _content(path)
    start = content[:200].lstrip(b"\xef\xbb\xbf \t\r\n")[:1]
    if start == b"<":
        check_entries(path, content, xml=True)
        return cvat.read(path, content, protocol)
    like_matlab = content.startswith(b"MATLAB") or path.suffix.lower() == mat.SUFFIX
    if like_matlab and start not in (b"{", b"["):
        return mat.read(path, protocol)
    check_entries(path, content, xml=False)
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise BadFileError(
            path, f"not JSON or XML that can be read ({error}). Export it again"
        ) from None
    first = document[0] if isinstance(document, list) and document else document
    for key, read in BY_KEY.items():
        if isinstance(first, dict) and key in first:
            return read(path, document, protocol)
    raise BadFileError(
        path,
        "not a file of labelme, COCO or Label Studio (JSON, not JSON-MIN). Export it as one",
    )


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            is_zip = file.read(4) == b"PK\3\4"
        if not is_zip:
            check_bytes(path, path.stat().st_size)
            return path.read_bytes()
        with zipfile.ZipFile(path) as archive, archive.open(cvat.MEMBER) as member:
            check_bytes(path, archive.getinfo(cvat.MEMBER).file_size)
            return member.read(MAX_BYTES)
    except OSError as error:
        raise BadFileError(path, f"{error.strerror}. Check the path") from None
    except KeyError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error:
        raise BadFileError(path, f"a zip with no readable {cvat.MEMBER}. Unpack it") from None
