"""Users' tables, read as people really save them and written so that a spreadsheet is safe."""

import csv
import io
import math
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from corvet.arrays import Floats
from corvet.errors import BadFileError

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx"})
MAX_TABLE_BYTES = 50_000_000  # of a workbook, once unpacked
MAX_SHEET_CELLS = 5_000_000
HEADER_WITHIN_ROWS = 50
MAX_MAGNITUDE = 1e100  # so that a sum of squares stays finite

ALIASES = (
    ("image", "file", "filename", "image_name", "image_id", "image_file", "image_path", "path"),
    ("reader", "rater", "observer", "annotator", "reader_id", "reader_name", "rater_id"),
    ("landmark", "point", "keypoint", "landmark_name", "point_name"),
    ("patient", "patient_id", "dog_id", "animal_id"),
    ("x", "x_px"),
    ("y", "y_px"),
    ("time", "timestamp"),
)

_MISSING = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "-"})
_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_TYPOGRAPHY = str.maketrans("\u2212\u00a0\u202f\u2019", "-  '")
# Leading apostrophes count too, so that adding one can always be undone.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")


class _Exact(str):
    """A workbook's numeric cell: its point is a decimal point in any locale."""


class _Row(NamedTuple):
    line: int
    cells: list[str]


class _Layout(NamedTuple):
    """One way to read a file: a worksheet, or its text split at one delimiter."""

    head: list[_Row]
    delimiter: str | None  # None in a workbook
    rows: Iterable[_Row]


@dataclass(frozen=True)
class Table:
    """The rows under a header. A column answers to its name in any spelling, or to an alias."""

    path: Path
    _header: _Row
    _rows: list[_Row]
    _delimiter: str | None

    @property
    def columns(self) -> list[str]:
        """The names in the header, as the file spells them."""
        return [name for name in self._header.cells if name]

    @cached_property
    def lines(self) -> list[int]:
        """Each row's line in the file, counted from 1."""
        return [row.line for row in self._rows]

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, column: str) -> bool:
        return bool(_positions(self._header.cells, column))

    def heading(self, column: str) -> str:
        """What the file calls this column."""
        return self._header.cells[self._position(column)]

    def text(self, column: str) -> list[str]:
        position = self._position(column)
        return [row.cells[position] for row in self._rows]

    def numbers(self, column: str) -> Floats:
        """NaN where a cell is blank or says NA."""
        cells = self.text(column)
        marks = self._decimal_marks(cells)
        values = np.empty(len(cells))
        for row, cell in enumerate(cells):
            try:
                values[row] = _number(cell, marks)
            except ValueError as error:
                raise self.fault(row, column, str(error)) from None
        return values

    def is_numeric(self, column: str) -> bool:
        """Whether half or more of the filled cells are numbers, so that the rest are slips."""
        filled = [cell for cell in self.text(column) if not is_missing(cell)]
        numeric = sum(bool(_NUMBER.fullmatch(_ungrouped(cell))) for cell in filled)
        return 0 < len(filled) <= 2 * numeric

    def fault(self, row: int, column: str, problem: str) -> BadFileError:
        """An error that names the line, column and value of a cell; `row` counts from 0."""
        place = f"line {self.lines[row]}, column {self.heading(column)}"
        return BadFileError(self.path, f"{place}: {quoted(self.text(column)[row])} {problem}")

    def _position(self, column: str) -> int:
        positions = _positions(self._header.cells, column)
        if not positions:
            raise _missing_columns(self.path, self._header, [column])
        if len(positions) > 1:
            names = " and ".join(quoted(self._header.cells[at]) for at in positions[:3])
            problem = f"the columns {names} each mean {column}. Rename or remove all but one"
            raise BadFileError(self.path, f"line {self._header.line}: {problem}")
        return positions[0]

    def _decimal_marks(self, cells: list[str]) -> set[str]:
        """The marks that may be taken for decimal ones in a value such as 1,234."""
        if not any(_MAYBE_THOUSANDS.fullmatch(cell.translate(_TYPOGRAPHY)) for cell in cells):
            return set()
        if marks := _proven_marks(cells):
            return marks if len(marks) == 1 else set()
        if self._table_marks:
            return self._table_marks
        if self._delimiter == ",":
            return {"."}
        # 987 beside 1.234 looks like a column of whole numbers.
        if any(len(cell) == 3 and cell.isdigit() for cell in cells):
            return set()
        return {","} if self._delimiter == ";" else {"."}

    @cached_property
    def _table_marks(self) -> set[str]:
        return _proven_marks(cell for row in self._rows for cell in row.cells)


def read_table(path: Path, *, columns: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """Read the table whose header holds `columns`. It may have no rows."""
    layout, header = _find_header(path, columns, optional)
    if missing := [name for name in columns if not _positions(header.cells, name)]:
        raise _missing_columns(path, header, missing)
    # Files that were joined end to end repeat their header.
    rows = [row for row in layout.rows if row.line > header.line and row.cells != header.cells]
    table = Table(path, header, _fitted(path, header, rows, layout.delimiter), layout.delimiter)
    for name in (*columns, *optional):
        if name in table:
            table.heading(name)  # refuses a duplicate before any work is done
    return table


def has_columns(path: Path, columns: Sequence[str]) -> bool:
    """False also for a file that cannot be read: `read_table` says why."""
    try:
        _, header = _find_header(path, columns, (), unique=False)
    except BadFileError:
        return False
    return all(_positions(header.cells, name) for name in columns)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV in which no text can run as a formula. None and NaN are blank."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows([_written(cell) for cell in row] for row in (header, *rows))
    text = buffer.getvalue()
    # Excel needs a byte-order mark to read accents; plain text is spared it, for other programs.
    path.write_text(text, encoding="ascii" if text.isascii() else "utf-8-sig", newline="")


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def name_key(name: str) -> str:
    """The same for `Patient ID`, `patient_id` and `PatientID`."""
    return re.sub(r"[\s_\-./()]+", "", unicodedata.normalize("NFKC", name)).casefold()


def quoted(cell: str) -> str:
    """A user's text, cut to fit in a message."""
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")


# Headers


def _positions(header: list[str], column: str) -> list[int]:
    """A column's own name comes before its aliases."""
    keys, wanted = [name_key(name) for name in header], {name_key(column)}
    if not wanted & set(keys):
        groups = ({name_key(alias) for alias in group} for group in ALIASES)
        wanted = next((group for group in groups if wanted <= group), wanted)
    return [position for position, key in enumerate(keys) if key and key in wanted]


def _find_header(
    path: Path, columns: Sequence[str], optional: Sequence[str], *, unique: bool = True
) -> tuple[_Layout, _Row]:
    """The row that names most of the columns, under any title, in the layout that suits it."""
    found = [
        (_count_named(row, columns), _count_named(row, optional), _filled(row), layout, row)
        for layout in _layouts(path)
        for row in _possible_headers(layout.head, [*columns, *optional])
    ]
    if not found:
        raise BadFileError(path, "the file is empty. Check that it was saved")
    sheets = {id(at[3]) for at in found if at[0] == len(columns) and at[3].delimiter is None}
    if unique and len(sheets) > 1:
        problem = f"{len(sheets)} sheets have the columns {', '.join(columns)}"
        raise BadFileError(path, f"{problem}. Put the rows on one sheet, or save a file a sheet")
    return max(found, key=lambda at: at[:3])[3:]


def _possible_headers(rows: list[_Row], columns: Sequence[str]) -> Iterator[_Row]:
    """A value that happens to read `point` does not make a header of a row of data."""
    widest = 0
    for row in rows:
        if widest <= 1 or _filled(row) > widest or _count_named(row, columns) > 1:
            yield row
        widest = max(widest, _filled(row))


def _count_named(row: _Row, columns: Sequence[str]) -> int:
    return sum(bool(_positions(row.cells, name)) for name in columns)


def _filled(row: _Row) -> int:
    return sum(map(bool, row.cells))


def _missing_columns(path: Path, header: _Row, missing: Sequence[str]) -> BadFileError:
    present = ", ".join(quoted(name) for name in header.cells[:30] if name)
    return BadFileError(
        path,
        f"no column named {' or '.join(missing)}: line {header.line} has {present}. "
        "Add or rename a column in the header",
    )


def _fitted(path: Path, header: _Row, rows: list[_Row], delimiter: str | None) -> list[_Row]:
    """In text, a row of another length may have its values under the wrong names."""
    width = max(position for position, name in enumerate(header.cells, 1) if name)
    if delimiter is None:
        return [_Row(line, (cells + [""] * width)[:width]) for line, cells in rows]
    longest = len(header.cells)
    # Some programs end every row but the header with a delimiter. With commas, a 10,5 that lacks
    # its quotes looks the same, unless a decimal point shows that the file has no such numbers.
    if delimiter != "," or "." in _proven_marks(cell for row in rows[:100] for cell in row.cells):
        longest = max(longest, min((len(row.cells) for row in rows), default=0))
    for line, cells in rows:
        if not width <= len(cells) <= longest or any(cells[width:]):
            raise BadFileError(
                path,
                f"line {line}: {quoted(delimiter.join(cells))} has {len(cells)} cells under "
                f"{width} columns. Give one cell a column, and put quotes round any that holds "
                f"{delimiter!r}",
            )
    return rows


# Files


def _layouts(path: Path) -> list[_Layout]:
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise BadFileError(path, "not a kind of table that Corvet reads. Save it as .csv or .xlsx")
    try:
        _check_size(path, path.stat().st_size)
        if path.suffix.lower() == ".xlsx":
            return _workbook_layouts(path)
        return _text_layouts(path, path.read_bytes().decode("utf-8-sig"))
    except OSError as error:
        raise BadFileError(path, f"{error.strerror}. Check the path") from None
    except UnicodeDecodeError:
        raise _not_utf8(path) from None


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise BadFileError(path, f"holds more than {MAX_TABLE_BYTES:,} bytes. Split the table")


def _not_utf8(path: Path) -> BadFileError:
    return BadFileError(path, 'not UTF-8 text. Save it as "CSV UTF-8" or as .xlsx')


def _text_layouts(path: Path, text: str) -> list[_Layout]:
    if "\0" in text:
        raise _not_utf8(path)
    delimiters = ",;\t"
    if stated := re.match(r'"?sep=([,;\t|])"?[,;\t ]*(?=[\r\n])', text, re.IGNORECASE):
        delimiters, text = stated[1], text[stated.end() :]
    return [
        _Layout(_head(path, text, delimiter), delimiter, _split(path, text, delimiter, strict=True))
        for delimiter in delimiters
    ]


def _head(path: Path, text: str, delimiter: str) -> list[_Row]:
    # Not strict, since good quoting looks broken under the wrong delimiter.
    return list(islice(_split(path, text, delimiter, strict=False), HEADER_WITHIN_ROWS))


def _split(path: Path, text: str, delimiter: str, *, strict: bool) -> Iterator[_Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for raw in reader:
            if any(cells := [_cleaned(cell) for cell in raw]):
                yield _Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            problem = f"cannot be split into cells ({error}). Close or remove its quotation marks"
            raise BadFileError(path, f"line {line}: {problem}") from None


def _workbook_layouts(path: Path) -> list[_Layout]:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(part.file_size for part in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles that openpyxl drops
            sheets = _visible_sheets(path)
    except (BadFileError, PermissionError):
        raise
    except Exception:  # a damaged workbook raises errors of zip, zlib, XML and openpyxl alike
        problem = "not a readable workbook. Save it again as .xlsx, with no password"
        raise BadFileError(path, problem) from None
    return [_Layout(rows[:HEADER_WITHIN_ROWS], None, rows) for rows in sheets]


def _visible_sheets(path: Path) -> list[list[_Row]]:
    from openpyxl import load_workbook

    with (
        closing(load_workbook(path, read_only=True, data_only=True)) as values,
        closing(load_workbook(path, read_only=True)) as formulas,
    ):
        sheets = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
        return [list(_sheet_rows(path, sheet, formulas[sheet.title])) for sheet in sheets]


def _sheet_rows(path: Path, values: Any, formulas: Any) -> Iterator[_Row]:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state too few rows
    seen = 0
    for line, (row, sources) in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
        seen += len(row) + 1
        if seen > MAX_SHEET_CELLS:
            raise BadFileError(path, f"a sheet has over {MAX_SHEET_CELLS:,} cells. Split the table")
        if any(cells := [_cell_text(*pair) for pair in zip(row, sources, strict=True)]):
            yield _Row(line, cells)


def _cell_text(cell: Any, source: Any) -> str:
    value = cell.value
    if value is None:
        # A formula that no spreadsheet has computed yet must not pass for a blank.
        return str(source.value) if source.data_type == "f" and cell.data_type != "str" else ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return _Exact(repr(value).removesuffix(".0").zfill(digits))  # 7 shown as 007 is "007"
    return _cleaned(str(value))


# Cells


def _cleaned(cell: str) -> str:
    if cell.startswith("'") and _FORMULA.match(cell):
        return cell[1:]
    return cell.strip()


def _written(cell: object) -> str:
    if cell is None or (isinstance(cell, Real) and math.isnan(cell)):
        return ""
    text = str(cell)
    return f"'{text}" if _FORMULA.match(text) and not isinstance(cell, Real) else text


def _ungrouped(cell: str) -> str:
    """Without thousands separators, where they can be nothing else."""
    cell = cell.translate(_TYPOGRAPHY)
    grouped = _GROUPED.fullmatch(cell)
    return cell.replace(grouped[1], "") if grouped and not _NUMBER.fullmatch(cell) else cell


def _proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks of the numbers that can be read in one way only."""
    marks: set[str] = set()
    for cell in cells:
        text = _ungrouped(cell)
        if _NUMBER.fullmatch(text) and not _MAYBE_THOUSANDS.fullmatch(text):
            marks.update({".", ","}.intersection(text))
    return marks


def _number(cell: str, decimal_marks: set[str]) -> float:
    if is_missing(cell):
        return math.nan
    text = _ungrouped(cell)
    if not _NUMBER.fullmatch(text):
        raise ValueError("is not a number. Give a plain number with no unit, or leave it blank")
    doubt = None if isinstance(cell, _Exact) else _MAYBE_THOUSANDS.fullmatch(text)
    if doubt and doubt[1] not in decimal_marks:
        whole = text.replace(doubt[1], "")
        raise ValueError(f"is ambiguous. Write {text}0 if it is a decimal, else {whole}")
    value = float(text.replace(",", "."))
    if abs(value) > MAX_MAGNITUDE:
        raise ValueError("is too large to be a measurement. Correct it, or leave it blank")
    return value
