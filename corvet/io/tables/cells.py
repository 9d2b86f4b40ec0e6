"""Interpret a table's cell as text, a number or a missing value."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

MAX_MAGNITUDE = 1e100  # so that a sum of squares stays finite
_MISSING = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "-"})
_SUMMARIES = {
    "mean",
    "average",
    "avg",
    "median",
    "sd",
    "stdev",
    "sem",
    "total",
    "sum",
    "min",
    "max",
}
_PLAIN = re.compile(r"\d{1,9}(?:\.(?:\d\d?|\d{4,}))?", re.ASCII)  # nearly every cell matches
NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?", re.ASCII)
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
TYPOGRAPHY = str.maketrans("\u2212\u00a0\u202f\u2019", "-  '")
# Text that a spreadsheet would run. Leading apostrophes match too, so escaping can be undone.
FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")


class ExactNumber(str):
    """A workbook's numeric cell, whose point is a decimal point in any locale."""


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def summaries(names: Iterable[str]) -> set[str]:
    """Find the names that head summary rows. Max and Min are dogs unless there is another."""
    totals = {name for name in set(names) if name_key(name) in _SUMMARIES}
    return totals if set(map(name_key, totals)) - {"max", "min"} else set()


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Normalise a name, so that `Patient ID`, `patient_id` and `PatientID` match."""
    return re.sub(r"[\s_\-./():,\[\]]+", "", unicodedata.normalize("NFKC", name)).casefold()


def quoted(cell: str) -> str:
    """Quote a user's text, shortened to fit in a message."""
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")


def cleaned(cell: str) -> str:
    if cell.startswith("'") and FORMULA.match(cell):
        return cell[1:]
    return cell.strip()


def without_zero_decimals(cell: str) -> str:
    return re.sub(r"[.,]0+$", "", cell)


def ungrouped(cell: str) -> str:
    """Remove thousands separators, unless they could be a decimal mark."""
    cell = cell.translate(TYPOGRAPHY)
    grouped = _GROUPED.fullmatch(cell)
    return cell.replace(grouped[1], "") if grouped and not NUMBER.fullmatch(cell) else cell


def proven_marks(cells: Iterable[str]) -> set[str]:
    """Collect the decimal marks of the numbers that can be read in only one way."""
    marks: set[str] = set()
    for cell in cells:
        text = ungrouped(cell)
        if NUMBER.fullmatch(text) and not MAYBE_THOUSANDS.fullmatch(text):
            marks.update({".", ","}.intersection(text))
    return marks


def to_number(cell: str, decimal_marks: set[str]) -> float:
    if _PLAIN.fullmatch(cell):
        return float(cell)
    if is_missing(cell):
        return math.nan
    text = ungrouped(cell)
    if not NUMBER.fullmatch(text):
        raise ValueError("is not a number. Give a plain number with no unit, or leave it blank")
    ambiguous = None if isinstance(cell, ExactNumber) else MAYBE_THOUSANDS.fullmatch(text)
    if ambiguous and ambiguous[1] not in decimal_marks:
        whole = text.replace(ambiguous[1], "")
        raise ValueError(f"is ambiguous. Write {text}0 if it is a decimal, else {whole}")
    value = float(text.replace(",", "."))
    if abs(value) > MAX_MAGNITUDE:
        raise ValueError("is too large to be a measurement. Correct it, or leave it blank")
    return value
