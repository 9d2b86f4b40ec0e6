"""The table that readers fill in. It names the original files, so it stays private."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from corvet.io.annotations.long_csv import EARLIER_READ
from corvet.io.tables import write_table
from corvet.labelling.instructions import Instruction
from corvet.labelling.provenance import handout
from corvet.study.folder import Study, make_private
from corvet.util.files import file_digest

COLUMNS = ("image", "reader", "landmark", "x", "y", "shown", "task", "original")
EXTRA_COLUMNS = ("count_confirmed", "session")  # left blank, for recounts and repeats


def write_worksheet(study: Study, todo: list[Instruction], names: Mapping[str, str]) -> Path | None:
    """A worksheet is named by its content, so one that a reader has edited is known and kept."""
    folder = make_private(study.worksheets)
    rows = list(_rows(study, todo, names))
    for old in folder.glob("worksheet-*.csv"):
        if is_unedited(old):
            old.unlink()
    if not rows:
        return None
    draft = folder / ".draft.csv"
    extra = EXTRA_COLUMNS if any(need.only for need, _ in todo) else ()
    write_table(draft, COLUMNS + extra, [row + (None,) * len(extra) for row in rows])
    if (path := folder / _name(draft)).exists():
        draft.unlink()
        return path
    return draft.rename(path)


def is_unedited(path: Path) -> bool:
    return path.suffix == ".csv" and path.name == _name(path)


def _name(path: Path) -> str:
    return f"worksheet-{file_digest(path)[:8]}.csv"


def _rows(
    study: Study, todo: list[Instruction], names: Mapping[str, str]
) -> Iterator[tuple[object, ...]]:
    for need, text in todo:
        points, shown = {}, "nothing"
        if need.miscount:
            points = {n: (round(x, 2), round(y, 2)) for n, (x, y) in need.miscount.points.items()}
            shown = EARLIER_READ
        elif need.prelabel:
            points, shown = handout(need.prelabel).points, "prelabel"
        stored = study.image(need.image).relative_to(study.root).as_posix()
        for landmark in study.protocol.landmarks:
            point = points.get(landmark, (None, None))
            yield need.image, None, landmark, *point, shown, text, names.get(need.image, stored)
