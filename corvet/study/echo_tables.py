"""Tables of echocardiography, and of what else is known of a film."""

import datetime
import math
from collections import defaultdict
from pathlib import Path

import numpy as np

from corvet.arrays import Floats
from corvet.documents import Document
from corvet.errors import BadFileError
from corvet.names import plain_name
from corvet.protocol.model import EchoValue
from corvet.study.claims import Claim, Parsed
from corvet.study.inbox import InboxFile
from corvet.tables import Table, has_columns, is_missing, read_table

ALLOMETRIC_EXPONENT = 0.294
AGREES = 0.06  # a stated LVIDDN and the one that rounded values give

# Each column's unit, in cm or kg.
DIAMETERS = {"lvidd_cm": 1.0, "lvidd_mm": 0.1}
WEIGHTS = {"weight_kg": 1.0, "weight_lb": 0.45359237, "weight_g": 0.001}
FINDINGS = ("la_ao", "lviddn", *DIAMETERS, "lvidd")
ECHO_COLUMNS = (*FINDINGS, *WEIGHTS, "weight", "echo_date")
FILM_COLUMNS = ("image", "patient", "site", "date", "radiograph_date", "breed")

# Wide enough for any dog, and too narrow for a value in the wrong unit.
RANGES = {"la_ao": (0.5, 5), "lviddn": (0.6, 4), "lvidd": (0.8, 9), "weight": (0.5, 120)}
UNITS = {"lvidd": " cm", "weight": " kg"}


class Facts(Document):
    """One row. It stays in the private store, as a date can identify a patient."""

    values: dict[EchoValue, float] = {}
    date: datetime.date | None = None  # of the echo, where there are values; else of the film
    weight_kg: float | None = None
    breed: str | None = None


def is_echo(path: Path) -> bool:
    return any(has_columns(path, [name]) for name in FINDINGS)


def describes_films(path: Path) -> bool:
    return any(has_columns(path, ["image", name]) for name in FILM_COLUMNS[3:])


def parse_films(path: Path, file: InboxFile) -> Parsed:
    if not describes_films(path):
        return Parsed()
    table, faults = read_table(path, columns=["image"], optional=FILM_COLUMNS), dict[int, str]()
    column = "radiograph_date" if "radiograph_date" in table or is_echo(path) else "date"
    dates = table.dates(column, faults=faults) if column in table else [None] * len(table)
    rows = zip(table.text("image"), _sites(table, file), dates, _breeds(table), strict=True)
    claims = [
        Claim(image, site, Facts(date=date, breed=breed).model_dump_json())
        for image, site, date, breed in rows
        if image and (date or breed)
    ]
    return Parsed(claims, refusals=list(faults.values()))


def parse_echo(key: str, path: Path, file: InboxFile) -> Parsed:
    """The rows that are tied to a film by `key`: by "image" if the table can, else "patient"."""
    if not is_echo(path) or has_columns(path, ["image"]) != (key == "image"):
        return Parsed()
    table = read_table(path, columns=[key], optional=[*ECHO_COLUMNS, *FILM_COLUMNS])
    parsed, faults = Parsed(), dict[int, str]()
    column = "echo_date" if "echo_date" in table else "date"
    if column not in table and key == "patient":
        raise BadFileError(path, "no column named date, to find each film by. Add date, or image")
    dates = table.dates(column, faults=faults) if column in table else [None] * len(table)
    weights = _weights(table, faults, parsed)
    values, breeds = _findings(table, weights, faults), _breeds(table)
    for row, (name, site) in enumerate(zip(table.text(key), _sites(table, file), strict=True)):
        if not values[row] and row not in faults:
            parsed.notes.append(f"line {table.lines[row]} gives neither LA/Ao nor LVIDDN")
        elif is_missing(name) or (key == "patient" and not dates[row]):
            blank = key if is_missing(name) else column
            faults.setdefault(row, table.fault(row, blank, "is blank. Fill it in").reason)
        elif row not in faults:
            weight = None if math.isnan(weights[row]) else round(weights[row], 2)
            facts = Facts(values=values[row], date=dates[row], weight_kg=weight, breed=breeds[row])
            reference = name if key == "image" else plain_name(name)
            parsed.claims.append(Claim(reference, site, facts.model_dump_json()))
    parsed.refusals += [faults[row] for row in sorted(faults)]
    return parsed


def _findings(
    table: Table, weights: Floats, faults: dict[int, str]
) -> dict[int, dict[EchoValue, float]]:
    ratios, stated = (_checked(table, name, name, 1, faults) for name in ("la_ao", "lviddn"))
    # To two decimals, as it is reported and as its cutoff is stated.
    derived = (_diameters(table, faults) / weights**ALLOMETRIC_EXPONENT).round(2)
    for row in np.flatnonzero(np.abs(stated - derived) > AGREES).tolist():
        problem = f"is not the {derived[row]:.2f} that LVIDd and weight give. Check all three"
        faults.setdefault(row, table.fault(row, "lviddn", problem).reason)
    low, high = RANGES["lviddn"]
    for row in np.flatnonzero((derived < low) | (derived > high)).tolist():
        problem = f"LVIDd and weight give an LVIDDN of {derived[row]:.2f}. Check their units"
        faults.setdefault(row, f"line {table.lines[row]}: {problem}")
    columns: dict[EchoValue, Floats] = {"la_ao": ratios}
    columns["lviddn"] = np.where(np.isnan(stated), derived, stated)
    found: dict[int, dict[EchoValue, float]] = defaultdict(dict)
    for name, values in columns.items():
        for row in np.flatnonzero(~np.isnan(values)).tolist():
            found[row][name] = float(values[row])
    return found


def _diameters(table: Table, faults: dict[int, str]) -> Floats:
    """In cm. No dog's ventricle is over 9 cm or under 9 mm, so the values tell their unit."""
    if column := next((name for name in DIAMETERS if name in table), None):
        return _checked(table, column, "lvidd", DIAMETERS[column], faults)
    plain = table.numbers("lvidd", faults=faults) if "lvidd" in table else np.zeros(0)
    in_mm = np.sum(plain > RANGES["lvidd"][1]) > np.sum(plain <= RANGES["lvidd"][1])
    return _checked(table, "lvidd", "lvidd", 0.1 if in_mm else 1, faults)


def _weights(table: Table, faults: dict[int, str], parsed: Parsed) -> Floats:
    """In kg. The values cannot tell pounds from kilograms."""
    column = next((name for name in WEIGHTS if name in table), None)
    problem = "has no column of weights with a unit. Name one weight_kg or weight_lb"
    if not column and "lviddn" not in table and any(one in table for one in FINDINGS[2:]):
        raise BadFileError(table.path, f"gives LVIDd, and {problem}")
    if not column and "weight" in table:
        parsed.notes.append(f"{table.heading('weight')} is not used, since the table {problem}")
    return _checked(table, column or "weight_kg", "weight", WEIGHTS.get(column or "", 1), faults)


def _checked(table: Table, column: str, what: str, unit: float, faults: dict[int, str]) -> Floats:
    if column not in table:
        return np.full(len(table), np.nan)
    values, (low, high) = table.numbers(column, faults=faults) * unit, RANGES[what]
    problem = f"is outside {low} to {high}{UNITS.get(what, '')}. Check the value and its unit"
    outside = (values < low) | (values > high)
    for row in np.flatnonzero(outside).tolist():
        faults.setdefault(row, table.fault(row, column, problem).reason)
    return np.where(outside, np.nan, values)


def _sites(table: Table, file: InboxFile) -> list[str]:
    cells = table.text("site") if "site" in table else [""] * len(table)
    return [plain_name(cell) or file.site for cell in cells]


def _breeds(table: Table) -> list[str | None]:
    cells = table.text("breed") if "breed" in table else [""] * len(table)
    return [None if is_missing(cell) else plain_name(cell)[:60] for cell in cells]
