"""Read a table as people really save it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np

from corvet.errors import BadFileError
from corvet.io.tables.cells import (
    MAYBE_THOUSANDS,
    NUMBER,
    TYPOGRAPHY,
    is_missing,
    proven_marks,
    quoted,
    to_number,
    ungrouped,
)
from corvet.io.tables.dates import proven_orders, to_date
from corvet.io.tables.headers import (
    find_column,
    find_header,
    fitted,
    is_unnamed,
    missing_columns,
    row_names_at,
)
from corvet.io.tables.layouts import Layout, Row
from corvet.io.tables.long import Lines, is_long, widened
from corvet.util.arrays import Floats


@dataclass(frozen=True)
class Table:
    """The rows under a header. A column answers to its name in any spelling, or to an alias."""

    path: Path
    _header: Row
    _rows: list[Row]
    _delimiter: str | None
    _value_lines: Lines = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        """List the names in the header, as the file spells them."""
        return [name for name in self._header.cells if not is_unnamed(name)]

    @cached_property
    def lines(self) -> list[int]:
        """Each row's line in the file, counted from 1."""
        return [row.line for row in self._rows]

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, column: str) -> bool:
        return bool(find_column(self._header.cells, column))

    def heading(self, column: str) -> str:
        """Return the file's own spelling of this column."""
        return self._header.cells[self._position(column)]

    def with_row_names(self, column: str) -> Table:
        """Give this heading to a first column that has none, as R and pandas write row names."""
        position = row_names_at(self._header, self._rows)
        if position is None:
            return self
        cells = self._header.cells.copy()
        cells[position] = column
        return replace(self, _header=Row(self._header.line, cells))

    def first_heading(self, *columns: str) -> str | None:
        """Find the first of these optional columns. A duplicated one is not an error."""
        positions = (at for column in columns for at in find_column(self._header.cells, column))
        return next((self._header.cells[at] for at in positions), None)

    def text(self, column: str) -> list[str]:
        position = self._position(column)
        return [row.cells[position] for row in self._rows]

    def text_or(self, column: str, default: str) -> list[str]:
        return self.text(column) if column in self else [default] * len(self)

    def numbers(self, column: str, *, faults: dict[int, str] | None = None) -> Floats:
        """Read numbers, with NaN for blank or NA. A bad cell raises, or goes in `faults` by row."""
        cells = self.text(column)
        marks = self._decimal_marks(cells)
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            try:
                values[row] = to_number(cell, marks)
            except ValueError as error:
                if faults is None:
                    raise self.fault(row, column, str(error)) from None
                faults[row] = self.fault(row, column, str(error)).reason
        return values

    def dates(self, column: str, *, faults: dict[int, str]) -> list[date | None]:
        """Read dates, with None for a blank or bad cell. A bad one goes in `faults` by row."""
        cells = self.text(column)
        orders = proven_orders(cells)
        values: list[date | None] = [None] * len(cells)
        for row, cell in enumerate(cells):
            try:
                values[row] = to_date(cell, orders)
            except ValueError as error:
                faults[row] = self.fault(row, column, str(error)).reason
        return values

    def is_numeric(self, column: str) -> bool:
        """Say whether half or more of the filled cells are numbers, so the rest are typos."""
        filled = [cell for cell in self.text(column) if not is_missing(cell)]
        numeric = sum(bool(NUMBER.fullmatch(ungrouped(cell))) for cell in filled)
        return 0 < len(filled) <= 2 * numeric

    def fault(self, row: int, column: str, problem: str) -> BadFileError:
        """Make an error that names a cell's line, column and value. `row` counts from 0."""
        line = self._value_lines.get((row, self._position(column)), self.lines[row])
        place = f"line {line}, column {self.heading(column)}"
        cell = self._rows[row].cells[self._position(column)]
        return BadFileError(self.path, f"{place}: {quoted(cell)} {problem}")

    def _position(self, column: str) -> int:
        positions = find_column(self._header.cells, column)
        if not positions:
            raise missing_columns(self.path, self._header, [column])
        if len(positions) > 1:
            names = " and ".join(quoted(self._header.cells[at]) for at in positions[:3])
            problem = f"the columns {names} each mean {column}. Rename or remove all but one"
            raise BadFileError(self.path, f"line {self._header.line}: {problem}")
        return positions[0]

    def _decimal_marks(self, cells: list[str]) -> set[str]:
        """Decide which marks are decimal marks in an ambiguous value such as 1,234."""
        if not any(MAYBE_THOUSANDS.fullmatch(cell.translate(TYPOGRAPHY)) for cell in set(cells)):
            return set()
        if marks := proven_marks(cells):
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
        return proven_marks(cell for row in self._rows for cell in row.cells)


def read_table(path: Path, *, columns: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """Read the table whose header holds `columns`. It may have no rows."""
    layout, header = find_header(path, columns, optional)
    if not is_long(header):
        _require(path, header, columns)
    table = _table(path, layout, header)
    _require(path, table._header, columns)
    for name in (*columns, *optional):
        if name in table:
            table.heading(name)  # refuses a duplicate before any work is done
    return table


def has_columns(path: Path, columns: Sequence[str]) -> bool:
    layout, header = find_header(path, columns, (), unique=False)
    names = _table(path, layout, header).columns if is_long(header) else header.cells
    return all(find_column(names, name) for name in columns)


def _table(path: Path, layout: Layout, header: Row) -> Table:
    # Files that were joined end to end repeat their header.
    rows = [row for row in layout.rows if row.line > header.line and row.cells != header.cells]
    rows = fitted(path, header, rows, layout.delimiter)
    lines: Lines = {}
    if is_long(header):
        header, rows, lines = widened(path, header, rows)
    return Table(path, header, rows, layout.delimiter, lines)


def _require(path: Path, header: Row, columns: Sequence[str]) -> None:
    if missing := [name for name in columns if not find_column(header.cells, name)]:
        raise missing_columns(path, header, missing)
