"""Tables of echocardiography."""

import datetime
import math
from collections import defaultdict
from pathlib import Path

import numpy as np

from corvet.domain.protocol import EchoValue
from corvet.errors import BadFileError
from corvet.ingest import columns
from corvet.ingest.columns import RANGES, UNITLESS, WEIGHTS, quantity
from corvet.ingest.pending_rows import Parsed
from corvet.io.tables import Table, has_columns, name_key, quoted, read_table
from corvet.study.inbox_file import InboxFile
from corvet.study.store_schema import NewRow
from corvet.util.arrays import Floats
from corvet.util.documents import Document

ALLOMETRIC_EXPONENT = 0.294
AGREES = 0.06  # a stated LVIDDN and the one that rounded values give

# Each column's unit, in cm.
DIAMETERS = {"lvidd_cm": 1.0, "lvidd_mm": 0.1}
FINDINGS = ("la_ao", "lviddn", *DIAMETERS, "lvidd")
COLUMNS = (*FINDINGS, *WEIGHTS, "weight", "echo_date", "date", "patient", "site", "breed")


class EchoRow(Document):
    """One row. It stays in the private store, as a date can identify a patient."""

    values: dict[EchoValue, float] = {}
    date: datetime.date | None = None
    weight_kg: float | None = None
    breed: str | None = None


def is_echo(path: Path) -> bool:
    return any(has_columns(path, [name]) for name in FINDINGS)


def parse_echo(key: str, path: Path, file: InboxFile) -> Parsed:
    """Read a table if `key` is what ties its rows to films: "image", or else "patient"."""
    finding = next((name for name in FINDINGS if has_columns(path, [name])), None)
    if not finding or has_columns(path, ["image", finding]) != (key == "image"):
        return Parsed()
    table = read_table(path, columns=[key, finding], optional=COLUMNS)
    names = columns.cells(table, key) if key == "image" else columns.patient_ids(table)
    parsed, faults = Parsed(), dict[int, str]()
    column = "echo_date" if "echo_date" in table else "date"
    if column not in table and key == "patient":
        raise BadFileError(path, "no column named date, to find each film by. Add date, or image")
    dates = table.dates(column, faults=faults) if column in table else [None] * len(table)
    sized = "lviddn" not in table and any(name in table for name in FINDINGS[2:])
    if sized and not any(name in table for name in WEIGHTS):
        raise BadFileError(table.path, f"gives LVIDd, and {UNITLESS}")
    used = {table.heading(name) for name in COLUMNS if name in table}
    parsed.refusals += [
        f"the column {quoted(name)} is not used, as its unit or meaning is not known. "
        f"Name it one of {', '.join(FINDINGS)}"
        for name in table.columns
        if name not in used and name_key(name).startswith(("lvidd", "laao"))
    ]
    weights = columns.weights(table, faults, parsed.notes)
    values, breeds = _findings(table, weights, faults), columns.breeds(table)
    for row, (name, site) in enumerate(zip(names, columns.sites(table, file), strict=True)):
        if not values[row] and row not in faults:
            parsed.notes.append(f"line {table.lines[row]} gives neither LA/Ao nor LVIDDN")
        elif not name or (key == "patient" and not dates[row]):
            blank = column if name else key
            faults.setdefault(row, table.fault(row, blank, "is blank. Fill it in").reason)
        elif row not in faults:
            weight = None if math.isnan(weights[row]) else round(weights[row], 2)
            facts = EchoRow(
                values=values[row], date=dates[row], weight_kg=weight, breed=breeds[row]
            )
            parsed.rows.append(NewRow(name, site, facts.model_dump_json()))
    parsed.refusals += [faults[row] for row in sorted(faults)]
    return parsed


def _findings(
    table: Table, weights: Floats, faults: dict[int, str]
) -> dict[int, dict[EchoValue, float]]:
    ratios, stated = (quantity(table, name, {name: 1}, faults) for name in ("la_ao", "lviddn"))
    # To two decimals, as it is reported and as its cutoff is stated.
    derived = (_diameters(table, faults) / weights**ALLOMETRIC_EXPONENT).round(2)
    for row in np.flatnonzero(np.abs(stated - derived) > AGREES).tolist():
        problem = f"is not the {derived[row]:.2f} that LVIDd and weight give. Check all three"
        faults.setdefault(row, table.fault(row, "lviddn", problem).reason)
    low, high = RANGES["lviddn"]
    for row in np.flatnonzero((derived < low) | (derived > high)).tolist():
        problem = f"LVIDd and weight give an LVIDDN of {derived[row]:.2f}. Check their units"
        faults.setdefault(row, f"line {table.lines[row]}: {problem}")
    given: dict[EchoValue, Floats] = {"la_ao": ratios}
    given["lviddn"] = np.where(np.isnan(stated), derived, stated)
    by_row: dict[int, dict[EchoValue, float]] = defaultdict(dict)
    for name, values in given.items():
        for row in np.flatnonzero(~np.isnan(values)).tolist():
            by_row[row][name] = float(values[row])
    return by_row


def _diameters(table: Table, faults: dict[int, str]) -> Floats:
    """In cm. No dog's ventricle is over 9 cm or under 9 mm, so the values tell their unit."""
    plain = table.numbers("lvidd", faults=faults) if "lvidd" in table else np.zeros(0)
    in_mm = np.sum(plain > RANGES["lvidd"][1]) > np.sum(plain <= RANGES["lvidd"][1])
    return quantity(table, "lvidd", DIAMETERS | {"lvidd": 0.1 if in_mm else 1}, faults)
