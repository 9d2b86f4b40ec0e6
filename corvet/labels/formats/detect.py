"""Tell annotation files from others, and read each by its format."""

from pathlib import Path

from corvet.labels.annotation import AnnotationFile
from corvet.labels.formats import labelme, long_csv, masks, mat
from corvet.labels.formats.mask_folders import is_mask, mask_folder
from corvet.protocol.model import Protocol
from corvet.tables import TABLE_SUFFIXES, has_columns


def holds_points(path: Path) -> bool:
    """A landmark column is enough, so that a table that lacks x gets an error that says so."""
    return is_mat(path) or (is_table(path) and has_columns(path, ["landmark"]))


def holds_regions(origin: str) -> bool:
    return is_mask(origin) or origin.lower().endswith(labelme.SUFFIX)


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES


def is_mat(path: Path) -> bool:
    return path.suffix.lower() == mat.SUFFIX


def read_points(path: Path, protocol: Protocol) -> AnnotationFile:
    return mat.read(path, protocol) if is_mat(path) else long_csv.read(path, protocol)


def read_regions(path: Path, origin: str, protocol: Protocol) -> AnnotationFile:
    """`origin` is where the file lay among its owner's folders, which name a mask's region."""
    if is_mask(origin) and (folder := mask_folder(origin.rpartition("/")[0])):
        return masks.read(path, protocol, folder.region)
    return labelme.read(path, protocol)
