"""Columns that tables of patients and of echocardiography have alike."""

import numpy as np

from corvet.domain.breeds import breed_of
from corvet.domain.names import is_id, plain_name
from corvet.errors import BadFileError
from corvet.io.tables import Table, is_missing, name_key
from corvet.study.inbox_file import InboxFile
from corvet.util.arrays import Floats

WEIGHTS = {"weight_kg": 1.0, "weight_lb": 0.45359237, "weight_g": 0.001}
UNITLESS = "has no column of weights with a unit. Name one weight_kg or weight_lb"
# Wide enough for any dog, and too narrow for a value in the wrong unit.
RANGES = {"la_ao": (0.5, 5), "lviddn": (0.6, 4), "lvidd": (0.8, 9), "weight": (0.5, 120)}
UNITS = {"lvidd": " cm", "weight": " kg"}


def cells(table: Table, column: str) -> list[str]:
    """Empty where the column or the value is missing."""
    given = table.text(column) if column in table else [""] * len(table)
    return ["" if is_missing(cell) else cell for cell in given]


def patient_ids(table: Table) -> list[str]:
    if (
        "patient" in table
        and "id" in table
        and name_key(table.heading("patient")) in ("patient", "dog")
    ):
        raise BadFileError(
            table.path,
            f"{table.heading('patient')} may be a name, and {table.heading('id')} the id. "
            "Call the column of their ids patient_id",
        )
    return [name if is_id(name) else "" for name in map(plain_name, cells(table, "patient"))]


def sites(table: Table, file: InboxFile) -> list[str]:
    return [plain_name(cell) or file.site for cell in cells(table, "site")]


def breeds(table: Table) -> list[str | None]:
    given = cells(table, "breed")
    return list(map({cell: breed_of(cell) for cell in set(given)}.get, given))


def weights(table: Table, faults: dict[int, str], notes: list[str]) -> Floats:
    """In kg. The values cannot tell pounds from kilograms."""
    if "weight" in table and not any(name in table for name in WEIGHTS):
        notes.append(f"{table.heading('weight')} is not used, since the table {UNITLESS}")
    return quantity(table, "weight", WEIGHTS, faults)


def quantity(table: Table, what: str, units: dict[str, float], faults: dict[int, str]) -> Floats:
    """From the first of the columns in `units` that a row fills; NaN where there is none."""
    merged, (low, high) = np.full(len(table), np.nan), RANGES[what]
    problem = f"is outside {low} to {high}{UNITS.get(what, '')}. Check the value and its unit"
    for column in filter(table.__contains__, units):
        values = table.numbers(column, faults=faults) * units[column]
        outside = (values < low) | (values > high)
        for row in np.flatnonzero(outside).tolist():
            faults.setdefault(row, table.fault(row, column, problem).reason)
        merged = np.where(np.isnan(merged) & ~outside, values, merged)
    return merged
