"""Readers' index values from loose files, for an audit that has no study."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from corvet.errors import BadFileError, CorvetError, Remark
from corvet.files import walk
from corvet.labels.formats import mat
from corvet.labels.formats.detect import holds_points, holds_regions, is_mat, is_table, read_points
from corvet.labels.image_names import match_images
from corvet.labels.loose_regions import load_regions
from corvet.labels.overlaps import Overlap, overlaps
from corvet.names import plain_name
from corvet.protocol.load import BUILT_IN, load_protocol
from corvet.protocol.model import Protocol
from corvet.tables import Table, name_key, quoted, read_table


@dataclass
class LooseRatings:
    # By index, then reader, then image.
    indices: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    overlaps: list[Overlap] = field(default_factory=list)
    refusals: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)


class _Rating(NamedTuple):
    name: str  # of the index
    reader: str
    image: str
    value: float
    source: str


def load_ratings(paths: Sequence[Path], protocol: Protocol | None = None) -> LooseRatings:
    """A bad file that is named is an error. One that is found in a folder is a refusal."""
    result = LooseRatings()
    ratings: list[_Rating] = []
    outlined = []
    for file, reader in _files(paths, result):
        if holds_regions(file.absolute().as_posix()):
            outlined.append((file, reader))
            continue
        try:
            load = _from_points if holds_points(file) else _from_table
            ratings += load(file, reader, protocol, result)
        except BadFileError as error:
            if file in paths:
                raise
            result.refusals.append(Remark(error.file, error.reason))
    if outlined:
        ratings += _from_regions(outlined, protocol, result)
    if not ratings:
        reasons = [f"{file}: {reason}" for file, reason in (result.refusals + result.notes)[:10]]
        advice = "Give tables of ratings or of points, .mat files, masks, or folders of them."
        raise CorvetError("\n".join([f"There are no ratings to compare. {advice}", *reasons]))
    if len(named := list(filter(is_mat, paths))) > 1:
        note = "each .mat file that is named counts as a reader. Give one folder a reader"
        result.notes.append(Remark(str(named[0]), note))
    result.indices = _gathered(ratings)
    return result


def _files(paths: Sequence[Path], result: LooseRatings) -> Iterator[tuple[Path, str]]:
    """Each file once, or a reader would be compared with their own copy."""
    seen = set()
    for path, reader in _readers(paths).items():
        files = [file for file in walk(path) if file == path or _may_hold_ratings(file)]
        if not files:
            result.refusals.append(
                Remark(str(path), "holds no table, .mat file or mask. Check the path")
            )
        for file in files:
            if file.resolve() not in seen:
                seen.add(file.resolve())
                yield file, reader


def _may_hold_ratings(file: Path) -> bool:
    return is_mat(file) or is_table(file) or holds_regions(file.absolute().as_posix())


def _readers(paths: Sequence[Path]) -> dict[Path, str]:
    """Name each path by as little of its end as tells all apart: ann/labels, bob/labels."""
    places = {path.resolve(): path for path in reversed(paths)}
    parts = {
        path: (*place.parent.parts, place.name if place.is_dir() else place.stem)
        for place, path in reversed(places.items())
    }
    for depth in range(1, max(map(len, parts.values()), default=0) + 1):
        names = {path: plain_name("/".join(own[-depth:])) for path, own in parts.items()}
        if len(set(names.values())) == len(names):
            return names
    return {path: f"{plain_name(own[-1])} {n}" for n, (path, own) in enumerate(parts.items(), 1)}


def _from_points(
    file: Path, reader: str, protocol: Protocol | None, result: LooseRatings
) -> list[_Rating]:
    protocol = protocol or _infer_protocol(file)
    found = read_points(file, protocol)
    result.refusals += [Remark(str(file), reason) for reason in found.refusals]
    result.notes += [Remark(str(file), note) for note in found.notes]
    return [
        _Rating(index, read.reader or reader, read.image, value, str(file))
        for read in found.annotations
        for index, value in protocol.measure(read.points).items()
    ]


def _from_regions(
    files: list[tuple[Path, str]], protocol: Protocol | None, result: LooseRatings
) -> list[_Rating]:
    protocol, reads, refusals = load_regions(files, protocol)
    result.refusals += refusals
    result.overlaps = overlaps(reads)
    return [
        _Rating(index, read.reader, read.image, value, "the outlines")
        for read in reads
        for index, value in read.indices(protocol).items()
    ]


def _infer_protocol(file: Path) -> Protocol:
    """The built-in protocol that knows most of the rows' landmarks, so a typo costs one read."""
    if is_mat(file):
        return load_protocol(mat.PROTOCOL)
    names = [name_key(name) for name in read_table(file, columns=["landmark"]).text("landmark")]
    pointed = [protocol for protocol in map(load_protocol, BUILT_IN) if protocol.landmarks]
    for protocol in pointed:
        known = set(map(name_key, protocol.landmarks))
        if 2 * sum(name in known for name in names) >= len(names):
            return protocol
    problem = f"the landmarks are not those of {' or '.join(one.name for one in pointed)}"
    raise BadFileError(file, f"{problem}. Correct their names, or give a --protocol file")


def _from_table(
    file: Path, reader: str, protocol: Protocol | None, result: LooseRatings
) -> list[_Rating]:
    protocols = [protocol] if protocol else map(load_protocol, BUILT_IN)
    known = list(dict.fromkeys(index for each in protocols for index in each.indices))
    table = read_table(file, columns=["image"], optional=["reader", *known])
    indices = [index for index in known if index in table]
    if not indices and "x" in table and "y" in table:
        # Agreement on coordinates is always high: it mostly measures where the patient lies.
        raise BadFileError(file, "x and y come with no column named landmark. Add or rename one")
    if not indices and not protocol and "reader" in table:
        indices = _numeric_columns(table, result)
    if not indices:
        raise BadFileError(
            file,
            "no column of ratings. Give one row a rating, with the columns image, reader and "
            f"an index such as {' or '.join(known)}",
        )
    return [rating for index in indices for rating in _column(table, index, reader, result)]


def _numeric_columns(table: Table, result: LooseRatings) -> list[str]:
    names = {table.heading("image"), table.heading("reader")}
    others = [column for column in table.columns if column not in names]
    numeric = [column for column in others if table.is_numeric(column)]
    if ignored := [quoted(column) for column in others if column not in numeric]:
        note = f"not audited, as they are not numbers: the columns {', '.join(ignored)}"
        result.notes.append(Remark(str(table.path), note))
    return numeric


def _column(table: Table, index: str, reader: str, result: LooseRatings) -> list[_Rating]:
    readers = table.text("reader") if "reader" in table else [reader] * len(table)
    rows = zip(readers, table.text("image"), table.numbers(index).tolist(), strict=True)
    ratings = []
    for row, (who, image, value) in enumerate(rows):
        if math.isnan(value):
            continue
        if not (who and image):
            raise table.fault(row, "image" if who else "reader", "is blank. Fill in every row")
        source = f"{table.path}, line {table.lines[row]}"
        ratings.append(_Rating(index, plain_name(who), image, value, source))
    if blank := len(table) - len(ratings):
        note = f"{blank} of the {len(table)} rows left out, as {index} is blank"
        result.notes.append(Remark(str(table.path), note))
    return ratings


def _gathered(ratings: list[_Rating]) -> dict[str, dict[str, dict[str, float]]]:
    images = match_images({rating.image for rating in ratings})
    spellings: dict[str, str] = {}
    firsts: dict[tuple[str, str, str], _Rating] = {}
    for rating in ratings:
        index = spellings.setdefault(name_key(rating.name), rating.name)
        first = firsts.setdefault((index, rating.reader, images[rating.image]), rating)
        if not math.isclose(first.value, rating.value):
            raise CorvetError(
                f"Duplicate ratings: {quoted(rating.reader)} gives image {quoted(rating.image)} a "
                f"{index} of {first.value:g} ({first.source}) and of {rating.value:g} "
                f"({rating.source}). Keep one, or give the second reading another reader name."
            )
    indices: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    for (index, reader, image), rating in firsts.items():
        indices[index].setdefault(reader, {})[image] = rating.value
    return dict(indices)
