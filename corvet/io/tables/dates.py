"""Dates as people type them. The order of day and month is never guessed."""

import re
from contextlib import suppress
from datetime import date, datetime

from dateutil import parser

from corvet.io.tables.cells import is_missing

_NUMERIC = re.compile(r"(\d{1,2})([./-])\s?(\d{1,2})\2\s?(\d{4}|\d{2})(?:[ T].*)?", re.ASCII)
_YEAR_FIRST = re.compile(r"\d{4}(?:\d{4}|[./-]\d{1,2}[./-]\d{1,2})(?:[ T].*)?", re.ASCII)
_WEEKDAY = re.compile(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s*")
_MONTH = re.compile("(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
_SERIAL = re.compile(r"\d{5}(?:\.\d+)?", re.ASCII)
_ELSEWHEN = (datetime(2001, 1, 1), datetime(2002, 3, 3))
ADVICE = "Write it as 2024-03-31"


def proven_orders(cells: list[str]) -> set[bool]:
    """Whether the day comes first, in the dates that can be read in one way only."""
    parts = [found for cell in cells if (found := _NUMERIC.fullmatch(_WEEKDAY.sub("", cell)))]
    return {int(one[1]) > 12 for one in parts if (int(one[1]) > 12) != (int(one[3]) > 12)}


def to_date(cell: str, orders: set[bool]) -> date | None:
    if is_missing(cell):
        return None
    if numeric := _NUMERIC.fullmatch(cell := _WEEKDAY.sub("", cell)):
        if int(numeric[1]) > 31 or (numeric[2] == "-" and len(numeric[4]) == 2):
            raise ValueError(f"could have the year first. {ADVICE}")
        # Where dates have dots, the day comes first.
        ways = {True} if numeric[2] == "." and orders != {False} else orders or {True, False}
        dates = {_parsed(cell, dayfirst=way) for way in ways}
    elif _YEAR_FIRST.fullmatch(cell) or (_MONTH.search(cell) and len(cell) < 60):
        dates = {_parsed(cell, dayfirst=not cell[:4].isdigit())}
    elif _SERIAL.fullmatch(cell):
        raise ValueError("looks like a spreadsheet's day number. Format the column as dates")
    else:
        dates = {None}
    if len(dates) > 1:
        raise ValueError(f"could have the day or the month first. {ADVICE}")
    if (found := dates.pop()) is None:
        raise ValueError(f"is not a whole date. {ADVICE}")
    if not 1900 < found.year < 3000:
        raise ValueError(f"has the year {found.year}. {ADVICE}")
    return found


def _parsed(cell: str, *, dayfirst: bool) -> date | None:
    """The parser fills in what is left out, so a whole date is one that no default changes."""
    with suppress(ValueError, OverflowError):
        one, other = (
            parser.parse(cell, default=default, dayfirst=dayfirst, ignoretz=True)
            for default in _ELSEWHEN
        )
        return one.date() if one == other else None
    return None
