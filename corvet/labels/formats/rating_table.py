"""A table of index values: a row a rating (image, reader, vhs), or a column a reader."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from corvet.errors import BadFileError
from corvet.labels.formats.long_csv import SESSIONS, purpose_of
from corvet.labels.readings import Reading
from corvet.labels.reads import Read
from corvet.names import plain_name
from corvet.tables import Table, has_columns, name_key, quoted, read_table
from corvet.vocabulary import words

NAMING = ("image", "reader", "session")
SUBJECTS = ("image", "patient", "case", "subject", "id")
# Words in the names of numeric columns that hold nobody's ratings.
NO_READER = set(
    "age weight kg lb bw date year mean average avg median consensus diff difference sd "  # noqa: SIM905
    "la ao lvidd lviddn low high no nr number row n".split()
)
SUMMARIES = {"mean", "average", "avg", "median", "sd", "stdev", "sem", "total", "sum", "min", "max"}


class Column(NamedTuple):
    heading: str
    index_name: str
    reader: str | None


class Rating(NamedTuple):
    reading: Reading
    source: str


def read(
    file: Path, reader: str, known: list[str], *, any_column: bool, notes: list[str]
) -> list[Rating]:
    subject = next((name for name in SUBJECTS if has_columns(file, [name])), "image")
    table = read_table(file, columns=[subject], optional=[*NAMING[1:], *known])
    indices = [index for index in known if index in table]
    if not indices and "x" in table and "y" in table:
        # Agreement on coordinates is always high: it mostly measures where the patient lies.
        raise BadFileError(file, "x and y come with no column named landmark. Add or rename one")
    if not indices and any_column and "reader" in table:
        indices = _numeric_columns(table, notes)
    columns = [Column(index, index, None) for index in indices]
    if not (columns or "reader" in table):
        columns = _reader_columns(table, known, notes)
    if not columns:
        raise BadFileError(
            file,
            "no column of ratings. Give one row a rating, with the columns image, reader and "
            f"an index such as {' or '.join(known)}",
        )
    return [rating for one in columns for rating in _column(table, subject, one, reader, notes)]


def _numeric_columns(table: Table, notes: list[str]) -> list[str]:
    names = {table.heading(name) for name in (*NAMING, *SUBJECTS, "site") if name in table}
    others = [column for column in table.columns if column not in names]
    numeric = [column for column in others if table.is_numeric(column)]
    if ignored := [quoted(column) for column in others if column not in numeric]:
        notes.append(f"not audited, as they are not numbers: the columns {', '.join(ignored)}")
    return numeric


def _reader_columns(table: Table, known: list[str], notes: list[str]) -> list[Column]:
    """Named as `VHS Ann`; or else as `Ann`, where the index is the first that is known."""
    numeric = {
        name: words(re.sub(r"(?<=\D)(?=\d)", " ", name)) for name in _numeric_columns(table, [])
    }
    numeric = {name: own for name, own in numeric.items() if own and NO_READER.isdisjoint(own)}
    columns = [
        Column(name, index, " ".join(word for word in own if word != index))
        for name, own in numeric.items()
        for index in known
        if index in own
    ]
    if not columns and len(numeric) > 1:
        columns = [Column(name, known[0], name) for name in numeric]
        notes.append(f"{', '.join(map(quoted, numeric))} are taken as readers of {known[0]}")
    return columns


def _column(
    table: Table, subject: str, column: Column, reader: str, notes: list[str]
) -> Iterator[Rating]:
    heading, index, reader = column.heading, column.index_name, column.reader or reader
    readers = table.text("reader") if "reader" in table else [reader] * len(table)
    sessions = table.text("session") if "session" in table else [""] * len(table)
    values = table.numbers(heading).tolist()
    subjects = table.text(subject)
    if summaries := sorted({name for name in subjects if name_key(name) in SUMMARIES}):
        notes.append(f"the rows {', '.join(map(quoted, summaries))} are left out, as summaries")
    sited = "site" in table and len(set(places := list(map(plain_name, table.text("site"))))) > 1
    rows = zip(readers, subjects, sessions, values, strict=True)
    for row, (who, image, session, value) in enumerate(rows):
        if math.isnan(value) or image in summaries:
            continue
        if not (who and image):
            raise table.fault(row, subject if who else "reader", "is blank. Fill in every row")
        if not (purpose := purpose_of(session)):
            raise table.fault(row, "session", f"is not known. {SESSIONS}")
        blank = Read(
            image=f"{places[row]}: {image}" if sited else image,
            reader=plain_name(who),
            shown="unknown",
            time=None,
            purpose=purpose,
        )
        yield Rating(Reading(blank, {index: value}), f"{table.path}, line {table.lines[row]}")
    if left_out := sum(map(math.isnan, values)):
        notes.append(f"{left_out} of the {len(table)} rows left out, as {heading} is blank")
