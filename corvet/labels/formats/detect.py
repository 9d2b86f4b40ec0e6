"""Tell annotation files from others, and read each by its format."""

from pathlib import Path

from corvet.labels.annotation import AnnotationFile
from corvet.labels.formats import long_csv, mat
from corvet.protocol.model import Protocol
from corvet.tables import TABLE_SUFFIXES, has_columns


def is_annotation(path: Path) -> bool:
    """A landmark column is enough, so that a table that lacks x gets an error that says so."""
    return is_mat(path) or (is_table(path) and has_columns(path, ["landmark"]))


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES


def is_mat(path: Path) -> bool:
    return path.suffix.lower() == mat.SUFFIX


def read_annotations(path: Path, protocol: Protocol) -> AnnotationFile:
    return mat.read(path, protocol) if is_mat(path) else long_csv.read(path, protocol)
