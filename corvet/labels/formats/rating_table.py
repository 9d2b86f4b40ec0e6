"""A table of index values, a row a rating: image, reader, vhs, and maybe session."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from corvet.errors import BadFileError
from corvet.labels.formats.long_csv import SESSIONS, purpose_of
from corvet.labels.readings import Reading
from corvet.labels.reads import Read
from corvet.names import plain_name
from corvet.tables import Table, quoted, read_table

NAMING = ("image", "reader", "session")


class Rating(NamedTuple):
    reading: Reading
    source: str


def read(
    file: Path, reader: str, known: list[str], *, any_column: bool, notes: list[str]
) -> list[Rating]:
    table = read_table(file, columns=["image"], optional=[*NAMING[1:], *known])
    indices = [index for index in known if index in table]
    if not indices and "x" in table and "y" in table:
        # Agreement on coordinates is always high: it mostly measures where the patient lies.
        raise BadFileError(file, "x and y come with no column named landmark. Add or rename one")
    if not indices and any_column and "reader" in table:
        indices = _numeric_columns(table, notes)
    if not indices:
        raise BadFileError(
            file,
            "no column of ratings. Give one row a rating, with the columns image, reader and "
            f"an index such as {' or '.join(known)}",
        )
    return [rating for index in indices for rating in _column(table, index, reader, notes)]


def _numeric_columns(table: Table, notes: list[str]) -> list[str]:
    names = {table.heading(name) for name in NAMING if name in table}
    others = [column for column in table.columns if column not in names]
    numeric = [column for column in others if table.is_numeric(column)]
    if ignored := [quoted(column) for column in others if column not in numeric]:
        notes.append(f"not audited, as they are not numbers: the columns {', '.join(ignored)}")
    return numeric


def _column(table: Table, index: str, reader: str, notes: list[str]) -> Iterator[Rating]:
    readers = table.text("reader") if "reader" in table else [reader] * len(table)
    sessions = table.text("session") if "session" in table else [""] * len(table)
    values = table.numbers(index).tolist()
    rows = zip(readers, table.text("image"), sessions, values, strict=True)
    for row, (who, image, session, value) in enumerate(rows):
        if math.isnan(value):
            continue
        if not (who and image):
            raise table.fault(row, "image" if who else "reader", "is blank. Fill in every row")
        if not (purpose := purpose_of(session)):
            raise table.fault(row, "session", f"is not known. {SESSIONS}")
        blank = Read(
            image=image, reader=plain_name(who), shown="unknown", time=None, purpose=purpose
        )
        yield Rating(Reading(blank, {index: value}), f"{table.path}, line {table.lines[row]}")
    if left_out := sum(map(math.isnan, values)):
        notes.append(f"{left_out} of the {len(table)} rows left out, as {index} is blank")
