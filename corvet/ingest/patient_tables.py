"""Tables that say whose a film is, and what is known of it or of its patient."""

import datetime
import re
from pathlib import Path

from corvet.domain.traits import AGES, WEIGHTS, Traits, plausible
from corvet.domain.vocabulary import sex_of, years_of
from corvet.ingest import columns
from corvet.ingest.echo_tables import FINDINGS, is_echo
from corvet.ingest.pending_rows import Claim, Parsed
from corvet.io.tables import Table, has_columns, name_key, read_table
from corvet.study.inbox_file import InboxFile
from corvet.util.documents import Document

LASTING = ("breed", "sex", "birth_date")
OF_THE_DAY = ("date", "radiograph_date", "age", *columns.WEIGHTS)
NUMBERED_IMAGE = re.compile(r"(image|file|filename|film|radiograph|xray)\d+")


class Description(Document):
    """One row. It stays in the private store."""

    patient: str = ""
    traits: Traits = Traits()
    born: datetime.date | None = None


def describes_patients(path: Path) -> bool:
    return _key_of(path) is not None


def _key_of(path: Path) -> list[str] | None:
    """The column that its rows are of, and one more that tells its sheet from others."""
    said = ("image_1", *LASTING, *(() if is_echo(path) else OF_THE_DAY[2:]))
    pairs = [["image", name] for name in ("patient", *LASTING, *OF_THE_DAY)]
    pairs += [["patient", name] for name in said]
    return next((pair for pair in pairs if has_columns(path, pair)), None)


def parse_films(path: Path, file: InboxFile) -> Parsed:
    """A row a film; or a row a patient, with the films in image_1, image_2 and so on."""
    if not (table := _table(path)):
        return Parsed()
    wide = [name for name in table.columns if NUMBERED_IMAGE.fullmatch(name_key(name))]
    names = ["image"] if "image" in table else wide
    return _claims(table, file, [columns.cells(table, name) for name in names])


def parse_patients(path: Path, file: InboxFile) -> Parsed:
    """A row a patient, who is known by the tags or by another table."""
    if not (table := _table(path)) or "image" in table or "image_1" in table:
        return Parsed()
    return _claims(table, file, [columns.patient_ids(table)])


def _table(path: Path) -> Table | None:
    optional = ["patient", "site", *LASTING, *OF_THE_DAY]
    return read_table(path, columns=key, optional=optional) if (key := _key_of(path)) else None


def _claims(table: Table, file: InboxFile, references: list[list[str]]) -> Parsed:
    if not references:
        return Parsed()
    parsed, faults = Parsed(), dict[int, str]()
    rows = list(zip(columns.sites(table, file), _descriptions(table, faults, parsed), strict=True))
    claims = (
        Claim(reference, site, one.model_dump_json())
        for column in references
        for reference, (site, one) in zip(column, rows, strict=True)
        if reference and one != Description()
    )
    parsed.claims, parsed.refusals = list(dict.fromkeys(claims)), list(faults.values())
    return parsed


def _descriptions(table: Table, faults: dict[int, str], parsed: Parsed) -> list[Description]:
    def dates(column: str) -> list[datetime.date | None]:
        return table.dates(column, faults=faults) if column in table else [None] * len(table)

    # In a table of echo findings, a plain date is the echo's.
    of_echo = any(name in table for name in FINDINGS)
    days = dates("radiograph_date" if "radiograph_date" in table or of_echo else "date")
    sexes, weights = columns.cells(table, "sex"), columns.weights(table, faults, parsed.notes)
    each = zip(days, _ages(table, faults), sexes, weights, columns.breeds(table), strict=True)
    traits = [
        Traits(date=day, age_years=age, sex=sex_of(sex), weight_kg=plausible(kg, WEIGHTS), breed=b)
        for day, age, sex, kg, b in each
    ]
    rows = zip(columns.patient_ids(table), traits, dates("birth_date"), strict=True)
    return [Description(patient=name, traits=t, born=born) for name, t, born in rows]


def _ages(table: Table, faults: dict[int, str]) -> list[float | None]:
    ages = [plausible(years_of(cell), AGES) for cell in columns.cells(table, "age")]
    for row, (cell, age) in enumerate(zip(columns.cells(table, "age"), ages, strict=True)):
        if cell and age is None:
            faults[row] = table.fault(row, "age", "is not an age. Write 7, or 7y 3m").reason
    return ages
