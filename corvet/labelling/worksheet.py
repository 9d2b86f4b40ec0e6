"""The table that readers fill in. It names the original files, so it stays private."""

from collections.abc import Iterator
from pathlib import Path

from corvet.io.tables import write_table
from corvet.labelling.provenance import handout
from corvet.labelling.tasks import Task
from corvet.study.folder import Study, make_private
from corvet.util.files import file_digest

COLUMNS = ("image", "reader", "landmark", "x", "y", "shown", "task", "original")
FOR_MISCOUNTS = ("count_confirmed", "session")  # left blank, for the reader


def write_worksheet(study: Study, tasks: list[Task]) -> Path | None:
    """A worksheet is named by its content, so one that a reader has edited is known and kept."""
    folder = make_private(study.worksheets)
    rows = list(_rows(study, tasks))
    for old in folder.glob("worksheet-*.csv"):
        if is_unedited(old):
            old.unlink()
    if not rows:
        return None
    draft = folder / ".draft.csv"
    extra = FOR_MISCOUNTS if any(task.miscount for task in tasks) else ()
    write_table(draft, COLUMNS + extra, [row + (None,) * len(extra) for row in rows])
    if (path := folder / _name(draft)).exists():
        draft.unlink()
        return path
    return draft.rename(path)


def is_unedited(path: Path) -> bool:
    return path.suffix == ".csv" and path.name == _name(path)


def _name(path: Path) -> str:
    return f"worksheet-{file_digest(path)[:8]}.csv"


def _rows(study: Study, tasks: list[Task]) -> Iterator[tuple[object, ...]]:
    for image, task, original, proposal, miscount in tasks:
        points = handout(proposal).points if proposal else {}
        if miscount:
            points = {name: (round(x, 2), round(y, 2)) for name, (x, y) in miscount.points.items()}
        shown = "prelabel" if proposal or miscount else "nothing"
        for landmark in study.protocol.landmarks:
            point = points.get(landmark, (None, None))
            yield image, None, landmark, *point, shown, task, original
