"""Show statistics on a terminal."""

from collections.abc import Iterable, Sequence

UNDEFINED = "n/a"


def figure(value: float | None, style: str = ".3f") -> str:
    return UNDEFINED if value is None else format(value, style)


def interval(low: float | None, high: float | None) -> str:
    return f"{figure(low)} to {figure(high)}"


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    # Folded, since a number that is cut short reads as another number.
    table = Table(*(Column(name, overflow="fold") for name in header), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))  # Text is never taken for markup
    Console().print(table)
