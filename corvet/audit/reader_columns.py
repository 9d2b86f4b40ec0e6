"""Which columns of a wide table are readers'. One wrong column ruins an ICC."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corvet.domain.vocabulary import words
from corvet.errors import BadFileError
from corvet.io.tables import Table, is_missing, quoted

# Words in the names of numeric columns that hold nobody's ratings.
NO_READER = set(
    "age weight kg lb bw date year mean average avg median consensus diff difference sd "  # noqa: SIM905
    "la ao lvidd lviddn low high no nr number row n model ai predicted cutoff threshold".split()
)
# Numbered, these are different people.
ROLES = set(
    "dr vet reader rater observer obs judge radiologist cardiologist expert specialist "  # noqa: SIM905
    "resident student intern clinician operator examiner annotator novice junior senior".split()
)
_SESSION = re.compile(r"(.*?) ?\b(session|reading|read|round|occasion)? ?\b(\d)")
APART = 1.25  # the ratio of two columns' medians, past which they may not measure one thing


class Column(NamedTuple):
    heading: str
    index_name: str
    reader: str | None = None
    session: str = ""


def reader_columns(
    table: Table, offered: list[str], known: list[str], *, chosen: Sequence[str], notes: list[str]
) -> list[Column]:
    """Named as `VHS Ann`; or else as `Ann`, where the index is the first that is known."""
    usable = [table.heading(name) for name in chosen] or [
        name for name in offered if _may_be_a_readers(name) and _begins_with_numbers(table, name)
    ]
    columns = [
        Column(name, index, " ".join(word for word in _words(name) if word != index))
        for name in usable
        for index in known
        if index in _words(name)
    ]
    if chosen or (not columns and len(usable) > 1):
        indexed = {one.heading for one in columns}
        columns += [Column(name, known[0], name) for name in usable if name not in indexed]
    columns = _with_sessions(columns)
    if repeats := [quoted(one.heading) for one in columns if one.session == "2"]:
        notes.append(f"{', '.join(repeats)} are taken as repeats of the same readers")
    if columns and not chosen:
        _check_alike(table, columns)
        taken = [one.heading for one in columns]
        note = f"{', '.join(map(quoted, taken))} are taken as readers of {columns[0].index_name}"
        if others := [quoted(name) for name in offered if name not in taken]:
            note += f", and not {', '.join(others)}"
        notes.append(f"{note}. --column names them yourself")
    return columns


def _words(name: str) -> list[str]:
    return words(re.sub(r"(?<=\D)(?=\d)", " ", name))


def _may_be_a_readers(name: str) -> bool:
    own = _words(name)
    return bool(own) and (NO_READER.isdisjoint(own) or own[-2:-1] == ["dr"])


def _begins_with_numbers(table: Table, name: str) -> bool:
    """A reader who typed `10.5v` gets an error, and is not passed over."""
    filled = [cell for cell in table.text(name) if not is_missing(cell)]
    with_unit = sum(bool(re.fullmatch(r"\d+[.,]\d+ ?[vV]\w*", cell)) for cell in filled)
    return table.is_numeric(name) or 0 < len(filled) <= 2 * with_unit


def _check_alike(table: Table, columns: list[Column]) -> None:
    for index in {one.index_name for one in columns}:
        own = [one.heading for one in columns if one.index_name == index]
        middles = {name: abs(np.nanmedian(table.numbers(name))) for name in own}
        low, *_, high = sorted(own * 2, key=middles.__getitem__)
        if middles[high] > APART * middles[low]:
            raise BadFileError(
                table.path,
                f"the columns {quoted(low)} and {quoted(high)} have medians of {middles[low]:g} "
                f"and {middles[high]:g}, so may not both be readers. Name those with --column",
            )


def _with_sessions(columns: list[Column]) -> list[Column]:
    """Sessions are called so, or else are 1 and 2 after each of several people's names."""
    found = [_SESSION.fullmatch(" ".join(_words(one.reader or ""))) for one in columns]
    numbers = defaultdict(set)
    for parts in filter(None, found):
        numbers[parts[1]].add(parts[3])
    paired = {name for name, own in numbers.items() if own == {"1", "2"} and name not in ROLES}
    return [
        one._replace(reader=parts[1], session=parts[3])
        if parts and parts[1] and (parts[2] or (parts[1] in paired and len(paired) > 1))
        else one
        for one, parts in zip(columns, found, strict=True)
    ]
