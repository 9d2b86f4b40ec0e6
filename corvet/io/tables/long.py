"""Read a long table, with a row for each measure and its value, as a wide one."""

from collections.abc import Collection
from pathlib import Path

from corvet.errors import BadFileError
from corvet.io.tables.cells import is_missing, name_key, quoted, without_zero_decimals
from corvet.io.tables.headers import find_column
from corvet.io.tables.layouts import Row

KEYS = ("image", "patient", "site", "reader", "session", "date", "echo_date", "radiograph_date")
CARRIED = ("breed", "sex", "birth_date", "age", "weight", "weight_kg", "weight_lb", "weight_g")
# The units of ratios and indices, which add nothing to the measure's name.
NO_UNIT = {"", "ratio", "1", "v", "vertebrae", "cmkg^0294", "cmkg0294"}
MAX_MEASURES = 200

Lines = dict[tuple[int, int], int]  # each value's line in the file, by wide row and column


def is_long(header: Row) -> bool:
    named = {name for name in ("measure", "value", *KEYS[:2]) if find_column(header.cells, name)}
    return named > {"measure", "value"}


def widened(path: Path, header: Row, rows: list[Row]) -> tuple[Row, list[Row], Lines]:
    def positions(*columns: str) -> list[int]:
        return [at for column in columns for at in find_column(header.cells, column)]

    measure_at, value_at = positions("measure")[0], positions("value")[0]
    unit_at, keys = positions("unit"), positions(*KEYS)
    measures: dict[str, str] = {}  # each measure's heading, by its name key
    groups: dict[tuple[str, ...], dict[str, Row]] = {}  # by key cells, then measure
    for row in rows:
        name = row.cells[measure_at]
        unit = row.cells[unit_at[0]] if unit_at else ""
        if not is_missing(unit) and name_key(unit) not in NO_UNIT:
            name += f" ({unit})"
        measures.setdefault(name_key(name), name)
        group = groups.setdefault(tuple(row.cells[at] for at in keys), {})
        first = group.setdefault(name_key(name), row)
        if first.cells[value_at] != row.cells[value_at]:
            problem = f"give two values of {quoted(name)}. Keep one, or tell them apart by date"
            raise BadFileError(path, f"lines {first.line} and {row.line} {problem}")
    if len(measures) > MAX_MEASURES:
        raise BadFileError(path, f"has over {MAX_MEASURES} measures. Keep the ones that are used")

    headings = list(measures.values())
    carried = [at for at in positions(*CARRIED) if not find_column(headings, header.cells[at])]
    kept = keys + carried
    wide: list[Row] = []
    lines: Lines = {}
    for number, group in enumerate(groups.values()):
        cells = [_carried(path, header, group.values(), at) for at in kept]
        for measure in measures:
            if measure in group:
                lines[number, len(cells)] = group[measure].line
                cells.append(group[measure].cells[value_at])
            else:
                cells.append("")
        wide.append(Row(next(iter(group.values())).line, cells))
    return Row(header.line, [header.cells[at] for at in kept] + headings), wide, lines


def _plain(cell: str) -> str:
    return without_zero_decimals(cell.casefold())


def _carried(path: Path, header: Row, rows: Collection[Row], at: int) -> str:
    """Return the value that these rows share in a column. People often fill in only one row."""
    filled = [row for row in rows if not is_missing(row.cells[at])] or [*rows][:1]
    for row in filled:
        if _plain(row.cells[at]) != _plain(filled[0].cells[at]):
            problem = f"give two values of {quoted(header.cells[at])}. Make them the same"
            raise BadFileError(path, f"lines {filled[0].line} and {row.line} {problem}")
    return filled[0].cells[at]
