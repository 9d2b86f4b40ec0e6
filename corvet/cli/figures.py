"""Show figures and remarks on a terminal."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

UNDEFINED = "n/a"
LISTED = 5  # more files than this with the same reason share one line


def figure(value: float | None, style: str = ".3f") -> str:
    return UNDEFINED if value is None else format(value, style)


def interval(low: float | None, high: float | None) -> str:
    return f"{figure(low)} to {figure(high)}"


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    # Cells are folded, since a number that is cut short reads as another number.
    table = Table(*(Column(name, overflow="fold") for name in header), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))  # Text is never taken for markup
    Console().print(table)


def alike_together(remarks: Iterable[Any]) -> list[str]:
    """Give each file a line, but merge many with one reason, so that a rare fault stands out."""
    files = defaultdict(list)
    for remark in remarks:
        files[remark.reason].append(remark.file)
    lines = []
    for reason, names in files.items():
        if len(names) > LISTED:
            names = [f"{names[0]} and {len(names) - 1} more (--json lists them)"]
        lines += [f"{name}: {reason}" for name in names]
    return lines
