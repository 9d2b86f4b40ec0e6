"""Find the header, and a column in it under any of its names."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from corvet.errors import BadFileError
from corvet.io.tables.cells import NUMBER, name_key, proven_marks, quoted
from corvet.io.tables.layouts import Layout, Row, read_layouts

_PATIENT, _NUMBER = ("patient", "dog", "animal", "pet", "case"), ("id", "no", "number")
ALIASES = (
    ("image", "file", "filename", "image_name", "image_id", "image_file", "image_path", "path"),
    ("reader", "rater", "observer", "annotator", "reader_id", "reader_name", "rater_id"),
    ("landmark", "point", "keypoint", "landmark_name", "point_name", "region"),
    ("session", "occasion", "reading"),
    ("patient", "mrn", "dog", *(f"{who}_{what}" for who in _PATIENT for what in _NUMBER)),
    ("site", "clinic", "hospital", "institution", "centre", "center"),
    ("image_1", "file_1", "filename_1", "film_1", "radiograph_1", "xray_1"),
    ("sex", "gender"),
    ("view", "projection", "view_position", "recumbency"),
    ("body_part", "body_part_examined"),
    ("age", "age_years", "age_y", "age_yrs"),
    ("birth_date", "date_of_birth", "dob", "born"),
    ("measure", "measurement", "parameter", "variable", "index", "metric"),
    ("value", "result"),
    ("unit", "units"),
    ("echo_date", "date_of_echo"),
    ("x", "x_px"),
    ("y", "y_px"),
    ("time", "timestamp"),
    ("date", "exam_date", "study_date", "visit_date"),
    ("radiograph_date", "xray_date", "image_date", "film_date"),
    ("la_ao", "la_ao_ratio", "la_to_ao", "la_to_ao_ratio"),
    ("lviddn", "nlvidd", "lvidd_norm", "normalised_lvidd", "normalized_lvidd"),
    *((f"weight{unit}", f"body_weight{unit}", f"bw{unit}") for unit in ("", "_kg", "_g")),
    ("weight_lb", "weight_lbs", "body_weight_lb", "body_weight_lbs", "bw_lb", "bw_lbs"),
)
_GROUPS = {name_key(name): set(map(name_key, group)) for group in ALIASES for name in group}


def find_column(header: list[str], column: str) -> list[int]:
    """List a column's positions. Its own name beats an alias, but a patient's number beats both."""
    keys = [name_key(name) for name in header]
    exact = name_key(column)
    group = _GROUPS.get(exact, {exact})
    if exact == "landmark" and _GROUPS["x"].isdisjoint(keys):
        group = group - {"region"}  # in a table with no points, that is a place
    preferred = [{"patientid"}, group - {"patient", "dog"}] if exact == "patient" else []
    wanted = next((names for names in (*preferred, {exact}) if names.intersection(keys)), group)
    return [position for position, key in enumerate(keys) if key and key in wanted]


def find_header(
    path: Path, columns: Sequence[str], optional: Sequence[str], *, unique: bool = True
) -> tuple[Layout, Row]:
    """Find the row that names most of the columns, and its layout. A title may precede it."""
    optional = [*optional, "measure", "value"]
    candidates = [
        (_count_named(row, columns), _count_named(row, optional), _likeness(row), layout, row)
        for layout in read_layouts(path)
        for row in _possible_headers(layout.head, [*columns, *optional])
    ]
    if not candidates:
        raise BadFileError(path, "the file is empty. Check that it was saved")
    sheets = {
        id(layout)
        for named, _, _, layout, _ in candidates
        if columns and named == len(columns) and layout.delimiter is None
    }
    if unique and len(sheets) > 1:
        problem = f"{len(sheets)} sheets have the columns {', '.join(columns)}"
        raise BadFileError(path, f"{problem}. Put the rows on one sheet, or save a file a sheet")
    return max(candidates, key=lambda candidate: candidate[:3])[3:]


def _likeness(row: Row) -> tuple[bool, int]:
    """Rank a row as a header: several words and no number, then its width.

    A blank first cell counts, since R and pandas give the row names no heading.
    """
    is_words = _filled(row) > 1 and not any(map(NUMBER.fullmatch, row.cells))
    return is_words, _filled(row) + (not row.cells[0])


def is_unnamed(heading: str) -> bool:
    """Know a blank heading, also as pandas and readr fill it in when they read a table."""
    return not heading or bool(re.fullmatch(r"Unnamed: \d+|\.\.\.\d+", heading))


def row_names_at(header: Row, rows: list[Row]) -> int | None:
    """Find the last filled column before the first heading, where R and pandas put row names."""
    leading = len(list(takewhile(is_unnamed, header.cells)))
    filled = [at for at in range(leading) if any(row.cells[at] for row in rows)]
    if filled:
        return filled[-1]
    # Moved elsewhere, they are known by a different name on every row.
    for at, heading in enumerate(header.cells):
        names = {row.cells[at] for row in rows if at < len(row.cells)} - {""}
        if is_unnamed(heading) and len(names) == len(rows) > 1:
            return at
    return None


def _possible_headers(rows: list[Row], columns: Sequence[str]) -> Iterator[Row]:
    """Skip rows of data, even those in which one value happens to read `point`."""
    widest = 0
    for row in rows:
        if widest <= 1 or _filled(row) > widest or _count_named(row, columns) > 1:
            yield row
        widest = max(widest, _filled(row))


def _count_named(row: Row, columns: Sequence[str]) -> int:
    return sum(bool(find_column(row.cells, name)) for name in columns)


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def missing_columns(path: Path, header: Row, missing: Sequence[str]) -> BadFileError:
    present = ", ".join(quoted(name) for name in header.cells[:30] if name)
    blank = "" if header.cells[0] else "a blank first heading, then "
    return BadFileError(
        path,
        f"no column named {' or '.join(missing)}: line {header.line} has {blank}{present}. "
        "Add or rename a column in the header",
    )


def _is_footnote(row: Row, width: int) -> bool:
    """Tell whether a row is a sentence, and not data with another delimiter."""
    text = row.cells[0]
    return len(row.cells) == 1 and " " in text and max(map(text.count, ",;\t")) < width - 1


def fitted(path: Path, header: Row, rows: list[Row], delimiter: str | None) -> list[Row]:
    """Check that each row fits the header, or in a text file values could shift columns."""
    width = max(position for position, name in enumerate(header.cells, 1) if name)
    if delimiter is None:
        return [Row(line, (cells + [""] * width)[:width]) for line, cells in rows]
    while width > 2 and rows and _is_footnote(rows[-1], width):
        rows.pop()
    longest = len(header.cells)
    # Some programs end every row but the header with a delimiter. With commas, a 10,5 that lacks
    # its quotes looks the same, unless a decimal point shows that the file has no such numbers.
    if delimiter != "," or "." in proven_marks(cell for row in rows[:100] for cell in row.cells):
        if rows and all(len(row.cells) == longest and row.cells[-1] for row in rows):
            width = longest  # The last column is filled, and its heading is blank.
        longest = max(longest, min((len(row.cells) for row in rows), default=0))
    if len(rows) > 1 and all(len(row.cells) == width + 1 and row.cells[-1] for row in rows):
        raise BadFileError(
            path,
            f"line {rows[0].line}: every row has {width + 1} cells under {width} columns. If the "
            f"first is a row's name, as R writes it, add a heading for it on line {header.line}. "
            f"Otherwise put quotes round any cell that holds {delimiter!r}",
        )
    for line, cells in rows:
        if not width <= len(cells) <= longest or any(cells[width:]):
            raise BadFileError(
                path,
                f"line {line}: {quoted(delimiter.join(cells))} has {len(cells)} cells under "
                f"{width} columns. Give one cell a column, and put quotes round any that holds "
                f"{delimiter!r}",
            )
    return rows
