"""Read a table of index values, with a row for each rating or a column for each reader."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corvet.audit.reader_columns import NO_READER, Column, reader_columns
from corvet.audit.readings import Reading
from corvet.domain.names import plain_name
from corvet.domain.protocol import Index
from corvet.domain.read import Read
from corvet.domain.vocabulary import words
from corvet.errors import BadFileError
from corvet.io.annotations.long_csv import SESSIONS, purpose_of
from corvet.io.tables import Table, has_columns, name_key, quoted, read_table, summaries
from corvet.util.arrays import Floats

SUBJECTS = ("image", "patient", "case", "subject", "id", "radiograph", "film")
VETS = ("vet", "veterinarian", "radiologist")
STRAYS = 0.2  # of a column. With more impossible values than this, it is on a scale of its own.


class Rating(NamedTuple):
    reading: Reading
    source: str
    site: str = ""


def read(
    file: Path,
    reader: str,
    known: Mapping[str, Index],
    *,
    any_column: bool,
    chosen: Sequence[str],
    notes: list[str],
) -> list[Rating]:
    """Read a table's ratings. `chosen` names their columns, which are otherwise guessed."""
    table, subject = _with_subjects(file, chosen, ["reader", "session", *known], notes)
    indices = [index for index in known if index in table]
    if not indices and "x" in table and "y" in table:
        # Agreement on coordinates is always high: it mostly measures where the patient lies.
        raise BadFileError(file, "x and y come with no column named landmark. Add or rename one")
    reader_column: str | None = None
    if "reader" in table:
        reader_column = "reader"
    elif indices:
        reader_column = _vets(table, subject)
    naming = *SUBJECTS, "site", "session", "reader"
    names = {table.heading(name) for name in naming if name in table}
    others = [column for column in table.columns if column not in names]
    others = [name for name in others if name in chosen or not _counts_rows(table, name)]
    if reader_column:
        named = [name_key(name) if name_key(name) in known else name for name in chosen]
        indices = named or indices or (_scores(table, others, notes) if any_column else [])
    if reader_column or (indices and not chosen):
        columns = [Column(index, index) for index in indices]
    else:
        columns = reader_columns(table, others, list(known), chosen=chosen, notes=notes)
    readers = table.text(reader_column) if reader_column else [reader] * len(table)
    if not columns:
        raise BadFileError(
            file,
            "no column of ratings. Give one row a rating, with the columns image, reader and "
            f"an index such as {' or '.join(known)}",
        )
    if totals := sorted(summaries(table.text(subject))):
        notes.append(f"the rows {', '.join(map(quoted, totals))} are left out, as summaries")
    rated: list[Rating] = []
    for column in columns:
        values = table.numbers(column.heading)
        if blank := np.isnan(values).sum():
            notes.append(f"{blank} of the {len(table)} rows left out, as {column.heading} is blank")
        values[np.isin(table.text(subject), totals)] = np.nan
        _check_possible(table, column.heading, values, known.get(column.index_name))
        rated += _ratings(table, subject, column, readers, values)
    return rated


def _with_subjects(
    file: Path, chosen: Sequence[str], optional: list[str], notes: list[str]
) -> tuple[Table, str]:
    """Read the table, and name the column that says which image each row is of."""
    for subject in SUBJECTS:
        if has_columns(file, [subject]):
            return read_table(file, columns=[subject, *chosen], optional=optional), subject
    table = read_table(file, columns=chosen, optional=optional).with_row_names("image")
    table.heading("image")  # It refuses a table that has no row names either.
    notes.append("a column with no heading is taken to name each row's image")
    return table, "image"


def _vets(table: Table, subject: str) -> str | None:
    """Find a column of vets who are readers.

    It may only name who referred the dog, so it counts where a dog has several rows.
    """
    repeats = len(set(table.text(subject))) < len(table) and "session" not in table
    return table.first_heading(*VETS) if repeats else None


def _counts_rows(table: Table, column: str) -> bool:
    """Know a column of row numbers, such as the `X` that R adds when it reads its own file."""
    cells = table.text(column)
    counts = ([str(start + row) for row in range(len(cells))] for start in (0, 1))
    return len(cells) > 3 and cells in counts


def _scores(table: Table, columns: list[str], notes: list[str]) -> list[str]:
    kept = [
        column
        for column in columns
        if table.is_numeric(column) and NO_READER.isdisjoint(words(column))
    ]
    if ignored := [quoted(column) for column in columns if column not in kept]:
        notes.append(f"not audited: the columns {', '.join(ignored)}. --column names them yourself")
    return kept


def _check_possible(table: Table, heading: str, values: Floats, index: Index | None) -> None:
    """Refuse impossible values. One 105 for 10.5, or -99 for a blank, takes an ICC of 0.9 to 0."""
    if not index:
        return
    low, high = index.plausible
    strays = (values < low / 2) | (values > high * 2)
    if strays.sum() > STRAYS * np.isfinite(values).sum():
        strays = (values <= 0) & (low > 0)
    if strays.any():
        problem = f"cannot be a {index.title}. Correct it, or leave it blank"
        raise table.fault(int(strays.argmax()), heading, problem)


def _ratings(
    table: Table, subject: str, column: Column, readers: list[str], values: Floats
) -> Iterator[Rating]:
    sessions = table.text_or("session", column.session)
    sites = table.text_or("site", "")
    rows = zip(readers, table.text(subject), sessions, sites, values.tolist(), strict=True)
    for row, (reader, image, session, site, value) in enumerate(rows):
        if math.isnan(value):
            continue
        reader = column.reader or reader
        if not (reader and image):
            blank = subject if reader else (table.first_heading("reader", *VETS) or "reader")
            raise table.fault(row, blank, "is blank. Fill in every row")
        purpose = purpose_of(session)
        if not purpose:
            place = "session" if "session" in table else column.heading
            raise table.fault(row, place, f"is of no known session. {SESSIONS}")
        read = Read(
            image=image, reader=plain_name(reader), shown="unknown", time=None, purpose=purpose
        )
        source = f"{table.path}, line {table.lines[row]}"
        yield Rating(Reading(read, {column.index_name: value}), source, plain_name(site))
