"""Write a table that is safe to open in a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path

from corvet.io.tables.cells import FORMULA


def write_table(path: Path, header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV in which no text can run as a formula. None and NaN are blank."""
    buffer = io.StringIO()
    lines = (header, *rows) if header else rows
    csv.writer(buffer).writerows([_written(cell) for cell in line] for line in lines)
    text = buffer.getvalue()
    # Excel needs a byte-order mark to read accents; plain text is spared it, for other programs.
    path.write_text(text, encoding="ascii" if text.isascii() else "utf-8-sig", newline="")


def _written(cell: object) -> str:
    if cell is None or (isinstance(cell, Real) and math.isnan(cell)):
        return ""
    text = str(cell)
    return f"'{text}" if FORMULA.match(text) and not isinstance(cell, Real) else text
