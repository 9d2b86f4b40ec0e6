"""Decide which columns of a wide table hold readers' ratings. One wrong column ruins an ICC."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corvet.domain.vocabulary import words
from corvet.errors import BadFileError
from corvet.io.tables import Table, is_missing, quoted

# Words in the names of numeric columns that hold nobody's ratings.
NO_READER = set(
    "age weight kg lb bw date year mean average avg median consensus diff difference sd "  # noqa: SIM905
    "la ao lvidd lviddn low high no nr number row n model ai predicted cutoff threshold".split()
)
# A number after one of these names a person, not a session: "vet 1" and "vet 2" are two readers.
ROLES = set(
    "dr vet reader rater observer obs judge radiologist cardiologist expert specialist "  # noqa: SIM905
    "resident student intern clinician operator examiner annotator novice junior senior".split()
)
_SESSION = re.compile(
    r"(?P<reader>.*?) ?\b(?P<word>session|reading|read|round|occasion)? ?\b(?P<number>\d)"
)
APART = 1.25  # the ratio of two columns' medians, past which they may not measure one thing


class Column(NamedTuple):
    heading: str
    index_name: str
    reader: str | None = None
    session: str = ""


def reader_columns(
    table: Table, offered: list[str], known: list[str], *, chosen: Sequence[str], notes: list[str]
) -> list[Column]:
    """Find the columns named like `VHS Ann`, or else like `Ann` for the first known index."""
    usable = [table.heading(name) for name in chosen] or [
        name for name in offered if _may_be_a_readers(name) and _begins_with_numbers(table, name)
    ]
    columns = [
        Column(name, index, " ".join(word for word in _words(name) if word != index))
        for name in usable
        for index in known
        if index in _words(name)
    ]
    if chosen or (not columns and len(usable) > 1):
        indexed = {column.heading for column in columns}
        columns += [Column(name, known[0], name) for name in usable if name not in indexed]
    columns = _with_sessions(columns)
    if repeats := [quoted(column.heading) for column in columns if column.session == "2"]:
        notes.append(f"{', '.join(repeats)} are taken as repeats of the same readers")
    if columns and not chosen:
        _check_alike(table, columns)
        taken = [column.heading for column in columns]
        note = f"{', '.join(map(quoted, taken))} are taken as readers of {columns[0].index_name}"
        if others := [quoted(name) for name in offered if name not in taken]:
            note += f", and not {', '.join(others)}"
        notes.append(f"{note}. --column names them yourself")
    return columns


def _words(name: str) -> list[str]:
    return words(re.sub(r"(?<=\D)(?=\d)", " ", name))


def _may_be_a_readers(name: str) -> bool:
    parts = _words(name)
    return bool(parts) and (NO_READER.isdisjoint(parts) or parts[-2:-1] == ["dr"])


def _begins_with_numbers(table: Table, name: str) -> bool:
    """Accept numbers with a unit too, so that `10.5v` gets an error and is not passed over."""
    filled = [cell for cell in table.text(name) if not is_missing(cell)]
    with_unit = sum(bool(re.fullmatch(r"\d+[.,]\d+ ?[vV]\w*", cell)) for cell in filled)
    return table.is_numeric(name) or 0 < len(filled) <= 2 * with_unit


def _check_alike(table: Table, columns: list[Column]) -> None:
    for index in {column.index_name for column in columns}:
        headings = [column.heading for column in columns if column.index_name == index]
        medians = {name: abs(np.nanmedian(table.numbers(name))) for name in headings}
        ranked = sorted(headings, key=lambda name: medians[name])
        low, high = ranked[0], ranked[-1]
        if medians[high] > APART * medians[low]:
            raise BadFileError(
                table.path,
                f"the columns {quoted(low)} and {quoted(high)} have medians of {medians[low]:g} "
                f"and {medians[high]:g}, so may not both be readers. Name those with --column",
            )


def _with_sessions(columns: list[Column]) -> list[Column]:
    """Split off sessions: `Ann read 2`, or a 1 and a 2 after each of several people's names."""
    matches = [_SESSION.fullmatch(" ".join(_words(column.reader or ""))) for column in columns]
    numbers = defaultdict(set)
    for match in matches:
        if match:
            numbers[match["reader"]].add(match["number"])
    paired = {name for name in numbers if numbers[name] == {"1", "2"} and name not in ROLES}
    split = []
    for column, match in zip(columns, matches, strict=True):
        if match and match["reader"]:
            numbered_twice = match["reader"] in paired and len(paired) > 1
            if match["word"] or numbered_twice:
                column = column._replace(reader=match["reader"], session=match["number"])
        split.append(column)
    return split
