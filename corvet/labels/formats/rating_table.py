"""A table of index values: a row a rating (image, reader, vhs), or a column a reader."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corvet.arrays import Floats
from corvet.errors import BadFileError
from corvet.labels.formats.long_csv import SESSIONS, purpose_of
from corvet.labels.formats.reader_columns import NO_READER, Column, reader_columns
from corvet.labels.readings import Reading
from corvet.labels.reads import Read
from corvet.names import plain_name
from corvet.protocol.model import Index
from corvet.tables import SUBJECTS, Table, has_columns, is_summary, quoted, read_table
from corvet.vocabulary import words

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
    """`chosen` names the columns of ratings, where they are not to be guessed."""
    subject = next((name for name in SUBJECTS if has_columns(file, [name])), "image")
    table = read_table(file, columns=[subject, *chosen], optional=["reader", "session", *known])
    indices = [index for index in known if index in table]
    if not indices and "x" in table and "y" in table:
        # Agreement on coordinates is always high: it mostly measures where the patient lies.
        raise BadFileError(file, "x and y come with no column named landmark. Add or rename one")
    # A column called Radiologist may hold their ratings, and not names.
    signed = "reader" in table and not (
        table.is_numeric("reader") and (table.numbers("reader") % 1 > 0).any()
    )
    naming = *SUBJECTS, "site", "session", *["reader"] * signed
    names = {table.heading(name) for name in naming if name in table}
    others = [column for column in table.columns if column not in names]
    if signed:
        indices = [*chosen] or indices or (_scores(table, others, notes) if any_column else [])
        columns = [Column(index, index) for index in indices]
    elif indices and not chosen:
        columns = [Column(index, index) for index in indices]
    else:
        columns = reader_columns(table, others, list(known), chosen=chosen, notes=notes)
    if not columns:
        raise BadFileError(
            file,
            "no column of ratings. Give one row a rating, with the columns image, reader and "
            f"an index such as {' or '.join(known)}",
        )
    if summaries := sorted(set(filter(is_summary, table.text(subject)))):
        notes.append(f"the rows {', '.join(map(quoted, summaries))} are left out, as summaries")
    rated: list[Rating] = []
    for column in columns:
        values = table.numbers(column.heading)
        if blank := np.isnan(values).sum():
            notes.append(f"{blank} of the {len(table)} rows left out, as {column.heading} is blank")
        values[np.isin(table.text(subject), summaries)] = np.nan
        _check_possible(table, column.heading, values, known.get(column.index_name))
        rated += _ratings(table, subject, column, reader, values)
    return rated


def _scores(table: Table, columns: list[str], notes: list[str]) -> list[str]:
    kept = [one for one in columns if table.is_numeric(one) and NO_READER.isdisjoint(words(one))]
    if ignored := [quoted(column) for column in columns if column not in kept]:
        notes.append(f"not audited: the columns {', '.join(ignored)}. --column names them yourself")
    return kept


def _check_possible(table: Table, heading: str, values: Floats, index: Index | None) -> None:
    """One 105 for 10.5, or -99 for a blank, takes an ICC from 0.9 to 0."""
    if index:
        strays = np.flatnonzero(
            (values < index.plausible[0] / 2) | (values > index.plausible[1] * 2)
        )
        if 0 < len(strays) <= STRAYS * np.isfinite(values).sum():
            problem = f"cannot be a {index.title}. Correct it, or leave it blank"
            raise table.fault(int(strays[0]), heading, problem)


def _ratings(
    table: Table, subject: str, column: Column, reader: str, values: Floats
) -> Iterator[Rating]:
    readers, sessions, sites = (
        table.text(name) if name in table else [default] * len(table)
        for name, default in (("reader", reader), ("session", column.session), ("site", ""))
    )
    rows = zip(readers, table.text(subject), sessions, sites, values.tolist(), strict=True)
    for row, (who, image, session, site, value) in enumerate(rows):
        if math.isnan(value):
            continue
        who = column.reader or who
        if not (who and image):
            raise table.fault(row, subject if who else "reader", "is blank. Fill in every row")
        if not (purpose := purpose_of(session)):
            place = "session" if "session" in table else column.heading
            raise table.fault(row, place, f"is of no known session. {SESSIONS}")
        read = Read(
            image=image, reader=plain_name(who), shown="unknown", time=None, purpose=purpose
        )
        source = f"{table.path}, line {table.lines[row]}"
        yield Rating(Reading(read, {column.index_name: value}), source, plain_name(site))
