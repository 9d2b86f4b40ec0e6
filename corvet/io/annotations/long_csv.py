"""Read and write a table with a row for each landmark, and for each corner of a region."""

import math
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
from corvet.io.tables.cells import without_zero_decimals
from corvet.util.arrays import Points

COLUMNS = ("image", "landmark", "x", "y")
OPTIONAL = ("reader", "shown", "time", "session", "count_confirmed")
# Under `shown`, on a worksheet's rows to recount. It says nothing of how that read was made.
EARLIER_READ = "earlier read"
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
    fault: str | None  # why x or y could not be read


class _BadReadError(Exception):
    """One read is faulty. The rest of the table can still be used."""


def read(path: Path, protocol: Protocol) -> AnnotationFile:
    by_image = defaultdict(list)
    for row in _rows(path):
        by_image[row.image].append(row)
    result = AnnotationFile()
    unsigned = 0
    for image, rows in by_image.items():
        if not image:
            result.refusals.append(f"{_lines(rows)}: the image is blank. Name it on every row")
        elif all(row.reader == "" for row in rows):
            unsigned += 1
        else:
            _add_image(result, rows, protocol)
    if unsigned:
        images = "image" if unsigned == 1 else "images"
        result.notes.append(
            f"no reader has signed {unsigned} {images}, whose points are "
            "therefore not reads. To accept an image's points, put your name on each of its rows"
        )
    return result


def _rows(path: Path) -> list[_Row]:
    table = read_table(path, columns=COLUMNS, optional=OPTIONAL)
    if not len(table):
        raise BadFileError(path, "no rows under the header. Add one row a landmark")
    faults: dict[int, str] = {}
    xs, ys = (table.numbers(axis, faults=faults).tolist() for axis in "xy")
    columns = (
        table.lines,
        table.text("image"),
        map(plain_name, table.text("reader")) if "reader" in table else [None] * len(table),
        table.text("landmark"),
        zip(xs, ys, strict=True),
        *(table.text_or(name, "") for name in ("shown", "time", "session", "count_confirmed")),
        map(faults.get, range(len(table))),
    )
    return [_Row(*cells) for cells in zip(*columns, strict=True)]


def _add_image(result: AnnotationFile, rows: list[_Row], protocol: Protocol) -> None:
    regions = {name_key(name): name for name in protocol.regions}
    reads = defaultdict(list)  # by reader, session and region; the landmarks' region is ""
    for row in rows:
        if row.reader != "":
            reads[row.reader, row.session, regions.get(name_key(row.landmark), "")].append(row)
    if blank := [row for row in rows if row.reader == ""]:
        result.refusals.append(
            f"{_lines(blank)}: image {quoted(blank[0].image)} is only partly signed. "
            "Put the reader's name on every row of the read"
        )
    unsigned = {regions.get(name_key(row.landmark), "") for row in blank}
    for (*_, region), read_rows in reads.items():
        if region in unsigned and (region or len(read_rows) < len(protocol.landmarks)):
            continue  # the signed part of the read that was just refused
        try:
            result.annotations.append(_annotation(read_rows, region, protocol))
        except _BadReadError as error:
            by = f" by {quoted(read_rows[0].reader)}" if read_rows[0].reader else ""
            result.refusals.append(
                f"{_lines(read_rows)}, image {quoted(read_rows[0].image)}{by}: {error}"
            )


def _annotation(rows: list[_Row], region: str, protocol: Protocol) -> Annotation:
    for row in rows:
        if row.fault or any(map(math.isnan, row.point)):
            lacking = f"{row.landmark} on line {row.line} lacks x or y. Fill in both"
            raise _BadReadError(row.fault or lacking)
    if region:
        points = np.array([row.point for row in rows])
        problem = unusable(points, region)
    else:
        points = _points(rows, protocol)
        problem = unmeasurable(points, protocol)
    if problem:
        raise _BadReadError(problem)
    session = rows[0].session
    purpose = "adjudication" if name_key(session) == "adjudication" else purpose_of(session)
    if not purpose:
        problem = f"the session is {quoted(session)}"
        raise _BadReadError(f"{problem}. {SESSIONS}, or adjudication to settle a dispute")
    return Annotation(
        rows[0].image,
        rows[0].reader,
        points,
        shown=_shown(rows),
        shown_inferred=any(name_key(row.shown) == name_key(EARLIER_READ) for row in rows),
        time=_time(rows),
        region=region,
        purpose=purpose,
        confirmed=_confirmed(rows),
    )


def purpose_of(session: str) -> Purpose | None:
    purposes: dict[str, Purpose] = {"1": "read", "2": "repeat"}
    return "read" if is_missing(session) else purposes.get(without_zero_decimals(session))


def write(folder: Path, exports: list[Export], protocol: Protocol) -> None:
    """Write reads.csv. Pre-labels get a blank `reader`, so that they count only once signed."""
    has_prelabels = any(export.prelabel for export in exports)
    extra = {"reader": None, "shown": "prelabel"} if has_prelabels else {}
    rows = [
        (export.film, name, x, y, *extra.values())
        for export in exports
        for name, corners in export.parts
        for x, y in corners
    ]
    write_table(folder / "reads.csv", (*COLUMNS, *extra), rows)


def _points(rows: list[_Row], protocol: Protocol) -> Points:
    placed: dict[str, _Row] = {}
    for row in rows:
        name = _landmark(row, protocol)
        first = placed.setdefault(name, row)
        if first.point != row.point:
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
    """Say what the reader was shown. One pre-labelled point makes the read not blind."""
    stated = set()
    for row in rows:
        value = name_key(row.shown).replace(name_key(EARLIER_READ), "prelabel")
        if value not in ("nothing", "prelabel", "unknown") and not is_missing(row.shown):
            problem = f"shown is {quoted(row.shown)} on line {row.line}"
            raise _BadReadError(f"{problem}. Write nothing or prelabel, or leave it blank")
        stated.add(value)
    if "prelabel" in stated:
        return "prelabel"
    return "nothing" if stated == {"nothing"} else "unknown"


def _confirmed(rows: list[_Row]) -> bool:
    """Say whether any row confirms the count of vertebrae."""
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
    """Date a read by the last point that was placed."""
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
    """Name the rows' lines, as in "lines 2-7, 9"."""
    runs: list[list[int]] = []
    for row in rows:
        if runs and runs[-1][1] == row.line - 1:
            runs[-1][1] = row.line
        else:
            runs.append([row.line, row.line])
    spans = [str(first) if first == last else f"{first}-{last}" for first, last in runs]
    word = "line" if runs[0][0] == runs[-1][1] else "lines"
    return f"{word} {', '.join(spans[:8])}{' and more' if len(spans) > 8 else ''}"
