"""A table with a row for each landmark, and for each corner of a region in turn."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corvet.domain.annotation import Annotation, AnnotationFile, Purpose, Shown
from corvet.domain.names import plain_name
from corvet.domain.protocol import Protocol
from corvet.errors import BadFileError
from corvet.io.annotations.geometry import unmeasurable, unusable
from corvet.io.annotations.sheets import Export
from corvet.io.tables import is_missing, name_key, quoted, read_table, write_table
from corvet.util.arrays import Points

COLUMNS = ("image", "landmark", "x", "y")
OPTIONAL = ("reader", "shown", "time", "session", "count_confirmed")
SESSIONS = "Write 1 for a first read, or 2 for a repeat"


class _Row(NamedTuple):
    line: int
    image: str
    reader: str | None  # None with no reader column, "" where the cell is blank
    landmark: str
    point: tuple[float, float]
    shown: str
    time: str
    session: str
    confirmed: str
    fault: str | None  # in x or y


class _BadReadError(Exception):
    """A fault that costs one read."""


def read(path: Path, protocol: Protocol) -> AnnotationFile:
    result, unsigned = AnnotationFile(), 0
    for image, rows in _by_image(_rows(path)).items():
        if not image:
            result.refusals.append(f"{_lines(rows)}: the image is blank. Name it on every row")
        elif all(row.reader == "" for row in rows):
            unsigned += 1
        else:
            _add_image(result, rows, protocol)
    if unsigned:
        result.notes.append(
            f"no reader has signed {unsigned} image{'s' * (unsigned > 1)}, whose points are "
            "therefore not reads. To accept an image's points, put your name on each of its rows"
        )
    return result


def _rows(path: Path) -> list[_Row]:
    table = read_table(path, columns=COLUMNS, optional=OPTIONAL)
    if not len(table):
        raise BadFileError(path, "no rows under the header. Add one row a landmark")
    readers, *stated = (
        table.text(name) if name in table else [""] * len(table) for name in OPTIONAL
    )
    names = [plain_name(text) for text in readers] if "reader" in table else [None] * len(table)
    faults: dict[int, str] = {}
    points = zip(*(table.numbers(axis, faults=faults).tolist() for axis in "xy"), strict=True)
    columns = table.lines, table.text("image"), names, table.text("landmark"), points, *stated
    by_row = map(faults.get, range(len(table)))
    return [_Row(*cells) for cells in zip(*columns, by_row, strict=True)]


def _by_image(rows: list[_Row]) -> dict[str, list[_Row]]:
    images = defaultdict(list)
    for row in rows:
        images[row.image].append(row)
    return images


def _add_image(result: AnnotationFile, rows: list[_Row], protocol: Protocol) -> None:
    reads, regions = defaultdict(list), {name_key(name): name for name in protocol.regions}
    for row in rows:
        if row.reader != "":
            reads[row.reader, row.session, regions.get(name_key(row.landmark), "")].append(row)
    if blank := [row for row in rows if row.reader == ""]:
        result.refusals.append(
            f"{_lines(blank)}: image {quoted(blank[0].image)} is only partly signed. "
            "Put the reader's name on every row of the read"
        )
    unsigned = {regions.get(name_key(row.landmark), "") for row in blank}
    for (*_, region), own in reads.items():
        if region in unsigned and (region or len(own) < len(protocol.landmarks)):
            continue  # the signed part of the read that was just refused
        try:
            result.annotations.append(_annotation(own, region, protocol))
        except _BadReadError as error:
            by = f" by {quoted(own[0].reader)}" if own[0].reader else ""
            result.refusals.append(f"{_lines(own)}, image {quoted(own[0].image)}{by}: {error}")


def _annotation(rows: list[_Row], region: str, protocol: Protocol) -> Annotation:
    for row in rows:
        if row.fault or any(map(math.isnan, row.point)):
            lacking = f"{row.landmark} on line {row.line} lacks x or y. Fill in both"
            raise _BadReadError(row.fault or lacking)
    points = np.array([row.point for row in rows]) if region else _points(rows, protocol)
    if problem := unusable(points, region) if region else unmeasurable(points, protocol):
        raise _BadReadError(problem)
    session = rows[0].session
    purpose = "adjudication" if name_key(session) == "adjudication" else purpose_of(session)
    if not purpose:
        problem = f"the session is {quoted(session)}"
        raise _BadReadError(f"{problem}. {SESSIONS}, or adjudication to settle a dispute")
    stated = _shown(rows), _time(rows), region
    return Annotation(
        rows[0].image, rows[0].reader, points, *stated, purpose=purpose, confirmed=_confirmed(rows)
    )


def purpose_of(session: str) -> Purpose | None:
    purposes: dict[str, Purpose] = {"1": "read", "2": "repeat"}
    return "read" if is_missing(session) else purposes.get(re.sub(r"[.,]0+$", "", session))


def write(folder: Path, exports: list[Export], protocol: Protocol) -> None:
    """Pre-labels get a blank `reader` column, so that they count only once they are signed."""
    unsigned = any(one.prelabel for one in exports)
    rows = [
        (one.film, name, x, y, *(None, "prelabel") * unsigned)
        for one in exports
        for name, corners in one.parts
        for x, y in corners
    ]
    write_table(folder / "reads.csv", (*COLUMNS, *OPTIONAL[:2] * unsigned), rows)


def _points(rows: list[_Row], protocol: Protocol) -> Points:
    placed: dict[str, _Row] = {}
    for row in rows:
        name = _landmark(row, protocol)
        if (first := placed.setdefault(name, row)).point != row.point:
            where = f"lines {first.line} and {row.line}"
            raise _BadReadError(f"{name} is repeated with different values on {where}. Keep one")
    if missing := [name for name in protocol.landmarks if name not in placed]:
        raise _BadReadError(f"the read lacks {', '.join(missing)}. Add a row for each")
    return np.array([placed[name].point for name in protocol.landmarks])


def _landmark(row: _Row, protocol: Protocol) -> str:
    if row.landmark in protocol.landmarks:
        return row.landmark
    key = name_key(row.landmark)
    names = [name for name in protocol.landmarks if name_key(name) == key]
    if len(names) != 1:
        raise _BadReadError(
            f"{quoted(row.landmark)} on line {row.line} is not a landmark of the protocol "
            f"{protocol.name}. Use one of {', '.join(protocol.landmarks)}"
        )
    return names[0]


def _shown(rows: list[_Row]) -> Shown:
    """One pre-labelled point is enough for a read not to be blind."""
    stated = set()
    for row in rows:
        value = name_key(row.shown)
        if value not in ("nothing", "prelabel", "unknown") and not is_missing(row.shown):
            problem = f"shown is {quoted(row.shown)} on line {row.line}"
            raise _BadReadError(f"{problem}. Write nothing or prelabel, or leave it blank")
        stated.add(value)
    if "prelabel" in stated:
        return "prelabel"
    return "nothing" if stated == {"nothing"} else "unknown"


def _confirmed(rows: list[_Row]) -> bool:
    """A yes on one row is enough."""
    confirmed = False
    for row in rows:
        answer = name_key(row.confirmed)
        if answer in ("yes", "y", "true", "1"):
            confirmed = True
        elif answer not in ("no", "n", "false", "0") and not is_missing(row.confirmed):
            problem = f"count_confirmed is {quoted(row.confirmed)} on line {row.line}"
            raise _BadReadError(f"{problem}. Write yes, or leave it blank")
    return confirmed


def _time(rows: list[_Row]) -> str | None:
    """A read is made when its last point is placed."""
    times = [_parse_time(row) for row in rows if not is_missing(row.time)]
    latest = max(times, key=lambda time: time.replace(tzinfo=time.tzinfo or UTC), default=None)
    return latest.isoformat() if latest else None


def _parse_time(row: _Row) -> datetime:
    try:
        return datetime.fromisoformat(row.time)
    except ValueError:
        problem = f"the time {quoted(row.time)} on line {row.line} is not ISO 8601"
        raise _BadReadError(f"{problem}. Write it as 2024-03-31 or 2024-03-31T14:05") from None


def _lines(rows: Iterable[_Row]) -> str:
    """As in "lines 2-7, 9"."""
    runs: list[list[int]] = []
    for row in rows:
        if runs and runs[-1][1] == row.line - 1:
            runs[-1][1] = row.line
        else:
            runs.append([row.line, row.line])
    spans = [str(first) if first == last else f"{first}-{last}" for first, last in runs]
    word = "line" if runs[0][0] == runs[-1][1] else "lines"
    return f"{word} {', '.join(spans[:8])}{' and more' if spans[8:] else ''}"
