"""Tables that say whose a film is, what it shows, and what is known of its patient or visit."""

import datetime
import re
from pathlib import Path

from corvet.domain.anatomy import body_parts_in, views_in
from corvet.domain.names import plain_name
from corvet.domain.traits import AGES, WEIGHTS, Stated, Traits, plausible
from corvet.domain.vocabulary import is_unstated, sex_of, years_of
from corvet.ingest import columns
from corvet.ingest.echo_tables import FINDINGS, is_echo
from corvet.ingest.pending_rows import Parsed
from corvet.io.images.sorting import species_of_breed
from corvet.io.tables import Table, has_columns, name_key, quoted, read_table
from corvet.study.inbox_file import InboxFile
from corvet.study.store_schema import NewRow
from corvet.util.documents import Document

OF_THE_PATIENT = ("species", "breed", "sex", "birth_date")
OF_THE_VISIT = ("age", *columns.WEIGHTS)
OF_THE_FILM = ("date", "radiograph_date", "view", "body_part", "identity")
NUMBERED_IMAGE = re.compile(r"(image|file|filename|film|radiograph|xray)\d+")


class Description(Document):
    """One row. It stays in the private store."""

    patient: str = ""
    identity: str = ""
    traits: Traits = Traits()
    born: datetime.date | None = None
    stated: Stated = Stated()


def describes_patients(path: Path) -> bool:
    return _key_columns(path) is not None


def parse_films(path: Path, file: InboxFile) -> Parsed:
    """Read a row a film, or a row a patient with the films in image_1, image_2 and so on."""
    if not (table := _table(path)):
        return Parsed()
    numbered = [name for name in table.columns if NUMBERED_IMAGE.fullmatch(name_key(name))]
    names = ["image"] if "image" in table else numbered
    return _parse(table, file, [columns.cells(table, name) for name in names], of_films=True)


def parse_patients(path: Path, file: InboxFile) -> Parsed:
    """Read a row a patient or a visit. The tags or another table say which films are theirs."""
    if not (table := _table(path)) or "image" in table or "image_1" in table:
        return Parsed()
    return _parse(table, file, [columns.patient_ids(table)], of_films=False)


def _key_columns(path: Path) -> list[str] | None:
    """The column that the rows are of, and one more that tells their sheet from other sheets."""
    pairs = [["image", name] for name in ("patient", *OF_THE_PATIENT, *OF_THE_VISIT, *OF_THE_FILM)]
    pairs += [["patient", name] for name in ("image_1", *OF_THE_PATIENT)]
    if not is_echo(path):
        pairs += [["patient", name] for name in OF_THE_VISIT]
    return next((pair for pair in pairs if has_columns(path, pair)), None)


def _table(path: Path) -> Table | None:
    if not (key := _key_columns(path)):
        return None
    optional = ["patient", "site", "echo_date", *OF_THE_PATIENT, *OF_THE_VISIT, *OF_THE_FILM]
    return read_table(path, columns=key, optional=optional)


def _parse(table: Table, file: InboxFile, references: list[list[str]], *, of_films: bool) -> Parsed:
    parsed, faults = Parsed(), dict[int, str]()
    if not references:
        return parsed
    descriptions = _descriptions(table, faults, parsed.notes, of_films=of_films)
    sites = columns.sites(table, file)
    rows = (
        NewRow(reference, site, description.model_dump_json(exclude_defaults=True))
        for column in references
        for reference, site, description in zip(column, sites, descriptions, strict=True)
        if reference and description != Description()
    )
    parsed.rows, parsed.refusals = list(dict.fromkeys(rows)), list(faults.values())
    return parsed


def _descriptions(
    table: Table, faults: dict[int, str], notes: list[str], *, of_films: bool
) -> list[Description]:
    def dates(*names: str) -> list[datetime.date | None]:
        column = next((name for name in names if name in table), None)
        return table.dates(column, faults=faults) if column else [None] * len(table)

    # The date of an echo is no film's date, but it does tell which visit a weight is of.
    if not any(name in table for name in FINDINGS):
        days = dates("radiograph_date", "date")
    elif of_films:
        days = dates("radiograph_date")
    else:
        days = dates("radiograph_date", "echo_date", "date")
    ages, births = _ages(table, faults), dates("birth_date")
    weights, breeds = columns.weights(table, faults, notes), columns.breeds(table)
    sexes, identities = columns.cells(table, "sex"), columns.cells(table, "identity")
    stated = _stated(table, notes, of_films=of_films)
    return [
        Description(
            patient=patient,
            identity=plain_name(identities[row]),
            traits=Traits(
                date=days[row],
                age_years=ages[row],
                sex=sex_of(sexes[row]),
                weight_kg=plausible(weights[row], WEIGHTS),
                breed=breeds[row],
            ),
            born=births[row],
            stated=stated[row],
        )
        for row, patient in enumerate(columns.patient_ids(table))
    ]


def _stated(table: Table, notes: list[str], *, of_films: bool) -> list[Stated]:
    breeds = columns.cells(table, "breed")
    cat_breeds = {breed for breed in set(breeds) if species_of_breed(breed) == {"cat"}}
    species = [
        given or (breed if breed in cat_breeds else "")
        for given, breed in zip(columns.cells(table, "species"), breeds, strict=True)
    ]
    if not of_films:
        return [Stated(species=name) for name in species]
    views, parts = columns.cells(table, "view"), columns.cells(table, "body_part")
    for view in sorted(set(views)):
        if not (is_unstated(view) or views_in(view, only_a_view=True)):
            advice = "Write right lateral, left lateral, lateral, VD or DV"
            notes.append(f"the view {quoted(view)} is not known, so it is not used. {advice}")
    for part in sorted(set(parts)):
        if not (is_unstated(part) or body_parts_in(part)):
            notes.append(f"the body part {quoted(part)} is not known. Write thorax or abdomen, say")
    return [
        Stated(species=name, view=view, body_part=part)
        for name, view, part in zip(species, views, parts, strict=True)
    ]


def _ages(table: Table, faults: dict[int, str]) -> list[float | None]:
    ages = []
    for row, cell in enumerate(columns.cells(table, "age")):
        ages.append(plausible(years_of(cell), AGES))
        if cell and ages[-1] is None:
            faults[row] = table.fault(row, "age", "is not an age. Write 7, or 7y 3m").reason
    return ages
