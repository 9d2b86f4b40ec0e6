"""Read a long table, with a row for each measure and its value, as a wide one."""

import re
from collections.abc import Collection
from pathlib import Path

from corvet.errors import BadFileError
from corvet.io.tables.cells import is_missing, name_key, quoted
from corvet.io.tables.headers import find_column
from corvet.io.tables.layouts import Row

KEYS = ("image", "patient", "site", "reader", "session", "date", "echo_date", "radiograph_date")
CARRIED = ("breed", "sex", "birth_date", "age", "weight", "weight_kg", "weight_lb", "weight_g")
# Of a ratio or an index, where the measure's name says all.
NO_UNIT = {"", "ratio", "1", "v", "vertebrae", "cmkg^0294", "cmkg0294"}
MAX_MEASURES = 200

Lines = dict[tuple[int, int], int]  # of each value, by its row and column in the wide table


def is_long(header: Row) -> bool:
    named = {name for name in ("measure", "value", *KEYS[:2]) if find_column(header.cells, name)}
    return named > {"measure", "value"}


def widened(path: Path, header: Row, rows: list[Row]) -> tuple[Row, list[Row], Lines]:
    measure, value, unit = (
        find_column(header.cells, name) for name in ("measure", "value", "unit")
    )
    keys, carried = (
        [at for name in names for at in find_column(header.cells, name)]
        for names in (KEYS, CARRIED)
    )
    names, groups = dict[str, str](), dict[tuple[str, ...], dict[str, Row]]()
    for row in rows:
        given = row.cells[unit[0]] if unit and not is_missing(row.cells[unit[0]]) else ""
        name = row.cells[measure[0]] + f" ({given})" * (name_key(given) not in NO_UNIT)
        names.setdefault(name_key(name), name)
        group = groups.setdefault(tuple(row.cells[at] for at in keys), {})
        if (first := group.setdefault(name_key(name), row)).cells[value[0]] != row.cells[value[0]]:
            problem = f"give two values of {quoted(name)}. Keep one, or tell them apart by date"
            raise BadFileError(path, f"lines {first.line} and {row.line} {problem}")
    if len(names) > MAX_MEASURES:
        raise BadFileError(path, f"has over {MAX_MEASURES} measures. Keep the ones that are used")
    carried = [at for at in carried if not find_column(list(names.values()), header.cells[at])]
    fixed, wide, lines = keys + carried, list[Row](), Lines()
    for number, group in enumerate(groups.values()):
        first = next(iter(group.values()))
        values = [group[name].cells[value[0]] if name in group else "" for name in names]
        wide.append(
            Row(
                first.line, [*(_carried(path, header, group.values(), at) for at in fixed), *values]
            )
        )
        lines |= {
            (number, at): group[n].line for at, n in enumerate(names, len(fixed)) if n in group
        }
    return Row(header.line, [*(header.cells[at] for at in fixed), *names.values()]), wide, lines


def _plain(cell: str) -> str:
    return re.sub(r"[.,]0+$", "", cell.casefold())


def _carried(path: Path, header: Row, rows: Collection[Row], at: int) -> str:
    """People often fill such a cell on one row only."""
    filled = [row for row in rows if not is_missing(row.cells[at])] or [*rows][:1]
    for row in filled:
        if _plain(row.cells[at]) != _plain(filled[0].cells[at]):
            problem = f"give two values of {quoted(header.cells[at])}. Make them the same"
            raise BadFileError(path, f"lines {filled[0].line} and {row.line} {problem}")
    return filled[0].cells[at]
