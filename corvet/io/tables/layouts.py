"""Split a text file or a workbook into rows."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import date, datetime, time
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from corvet.errors import BadFileError
from corvet.io.tables.cells import ExactNumber, cleaned
from corvet.util.files import TABLE_SUFFIXES, file_digest

MAX_TABLE_BYTES = 50_000_000  # of a workbook, once unpacked
MAX_SHEET_CELLS = 5_000_000
HEADER_WITHIN_ROWS = 50
HEADER_WITHIN_LETTERS = 500_000


class Row(NamedTuple):
    line: int
    cells: list[str]


class Layout(NamedTuple):
    """One way to read a file: a worksheet, or its text split at one delimiter."""

    head: list[Row]
    delimiter: str | None  # None in a workbook
    rows: Iterable[Row]


def read_layouts(path: Path) -> list[Layout]:
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise BadFileError(path, "not a kind of table that Corvet reads. Save it as .csv or .xlsx")
    try:
        _check_size(path, path.stat().st_size)
        if path.suffix.lower() == ".xlsx":
            return _workbook_layouts(path, file_digest(path))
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


def _text_layouts(path: Path, text: str) -> list[Layout]:
    if "\0" in text:
        raise _not_utf8(path)
    delimiters = ",;\t"
    if stated := re.match(r'"?sep=([,;\t|])"?[,;\t ]*(?=[\r\n])', text, re.IGNORECASE):
        delimiters, text = stated[1], text[stated.end() :]
    return [
        Layout(_head(path, text, delimiter), delimiter, _split(path, text, delimiter, strict=True))
        for delimiter in delimiters
    ]


def _head(path: Path, text: str, delimiter: str) -> list[Row]:
    # Not strict, since good quoting looks broken under the wrong delimiter.
    rows = _split(path, text[:HEADER_WITHIN_LETTERS], delimiter, strict=False)
    return list(islice(rows, HEADER_WITHIN_ROWS))


def _split(path: Path, text: str, delimiter: str, *, strict: bool) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for raw in reader:
            cells = [cleaned(cell) for cell in raw]
            if any(cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            problem = f"cannot be split into cells ({error}). Close or remove its quotation marks"
            raise BadFileError(path, f"line {line}: {problem}") from None


@lru_cache(maxsize=1)  # callers ask about one file in turn; `digest` is only part of the key
def _workbook_layouts(path: Path, digest: str) -> list[Layout]:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(part.file_size for part in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles that openpyxl drops
            sheets = _visible_sheets(path)
    except BadFileError, PermissionError:
        raise
    except Exception:  # a damaged workbook raises errors of zip, zlib, XML and openpyxl alike
        problem = "not a readable workbook. Save it again as .xlsx, with no password"
        raise BadFileError(path, problem) from None
    return [Layout(rows[:HEADER_WITHIN_ROWS], None, rows) for rows in sheets]


def _visible_sheets(path: Path) -> list[list[Row]]:
    from openpyxl import load_workbook

    with (
        closing(load_workbook(path, read_only=True, data_only=True)) as values,
        closing(load_workbook(path, read_only=True)) as formulas,
    ):
        sheets = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
        return [list(_sheet_rows(path, sheet, formulas[sheet.title])) for sheet in sheets]


def _sheet_rows(path: Path, values: Any, formulas: Any) -> Iterator[Row]:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state too few rows
    seen = 0
    for line, (row, sources) in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
        seen += len(row) + 1
        if seen > MAX_SHEET_CELLS:
            raise BadFileError(path, f"a sheet has over {MAX_SHEET_CELLS:,} cells. Split the table")
        cells = [_cell_text(*pair) for pair in zip(row, sources, strict=True)]
        if any(cells):
            yield Row(line, cells)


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
        return ExactNumber(repr(value).removesuffix(".0").zfill(digits))  # 7 shown as 007 is "007"
    return cleaned(str(value))
