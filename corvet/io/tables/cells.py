"""What a cell means: text, a number, or nothing."""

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
_PLAIN = re.compile(r"\d{1,9}(?:\.(?:\d\d?|\d{4,}))?", re.ASCII)  # what nearly every cell is
NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?", re.ASCII)
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
TYPOGRAPHY = str.maketrans("\u2212\u00a0\u202f\u2019", "-  '")
# Leading apostrophes count too, so that adding one can always be undone.
FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")


class ExactNumber(str):
    """A workbook's numeric cell: its point is a decimal point in any locale."""


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def summaries(names: Iterable[str]) -> set[str]:
    """Those that head a row of totals. With no other such row, Max is a dog."""
    found = {name for name in set(names) if name_key(name) in _SUMMARIES}
    return found if set(map(name_key, found)) - {"max", "min"} else set()


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """The same for `Patient ID`, `patient_id` and `PatientID`."""
    return re.sub(r"[\s_\-./():,\[\]]+", "", unicodedata.normalize("NFKC", name)).casefold()


def quoted(cell: str) -> str:
    """A user's text, cut to fit in a message."""
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")


def cleaned(cell: str) -> str:
    if cell.startswith("'") and FORMULA.match(cell):
        return cell[1:]
    return cell.strip()


def ungrouped(cell: str) -> str:
    """Without thousands separators, where they can be nothing else."""
    cell = cell.translate(TYPOGRAPHY)
    grouped = _GROUPED.fullmatch(cell)
    return cell.replace(grouped[1], "") if grouped and not NUMBER.fullmatch(cell) else cell


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks of the numbers that can be read in one way only."""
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
    doubt = None if isinstance(cell, ExactNumber) else MAYBE_THOUSANDS.fullmatch(text)
    if doubt and doubt[1] not in decimal_marks:
        whole = text.replace(doubt[1], "")
        raise ValueError(f"is ambiguous. Write {text}0 if it is a decimal, else {whole}")
    value = float(text.replace(",", "."))
    if abs(value) > MAX_MAGNITUDE:
        raise ValueError("is too large to be a measurement. Correct it, or leave it blank")
    return value
