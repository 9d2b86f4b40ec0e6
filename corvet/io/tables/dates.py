"""Parse dates as people type them. The order of day and month is never guessed."""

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
_DEFAULTS = (datetime(2001, 1, 1), datetime(2002, 3, 3))
ADVICE = "Write it as 2024-03-31"


def proven_orders(cells: list[str]) -> set[bool]:
    """Collect whether the day comes first, from the dates that can be read in only one way."""
    orders = set()
    for cell in cells:
        if numeric := _NUMERIC.fullmatch(_WEEKDAY.sub("", cell)):
            day_first, day_second = int(numeric[1]) > 12, int(numeric[3]) > 12
            if day_first != day_second:
                orders.add(day_first)
    return orders


def to_date(cell: str, orders: set[bool]) -> date | None:
    if is_missing(cell):
        return None
    cell = _WEEKDAY.sub("", cell)
    if numeric := _NUMERIC.fullmatch(cell):
        if int(numeric[1]) > 31 or (numeric[2] == "-" and len(numeric[4]) == 2):
            raise ValueError(f"could have the year first. {ADVICE}")
        if numeric[2] == "." and orders != {False}:
            orders = {True}  # countries that write dates with dots put the day first
        dates = {_parsed(cell, dayfirst=order) for order in orders or {True, False}}
    elif _YEAR_FIRST.fullmatch(cell) or (_MONTH.search(cell) and len(cell) < 60):
        dates = {_parsed(cell, dayfirst=not cell[:4].isdigit())}
    elif _SERIAL.fullmatch(cell):
        raise ValueError("looks like a spreadsheet's day number. Format the column as dates")
    else:
        dates = {None}
    if len(dates) > 1:
        raise ValueError(f"could have the day or the month first. {ADVICE}")
    day = dates.pop()
    if day is None:
        raise ValueError(f"is not a whole date. {ADVICE}")
    if not 1900 < day.year < 3000:
        raise ValueError(f"has the year {day.year}. {ADVICE}")
    return day


def _parsed(cell: str, *, dayfirst: bool) -> date | None:
    """Parse a whole date. dateutil fills gaps from a default, so two defaults must agree."""
    with suppress(ValueError, OverflowError):
        first, second = (
            parser.parse(cell, default=default, dayfirst=dayfirst, ignoretz=True)
            for default in _DEFAULTS
        )
        return first.date() if first == second else None
    return None
