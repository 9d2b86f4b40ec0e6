"""Write a study's reads, labels or pre-labels in another tool's format, beside their films."""

import re
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Literal

from corvet.domain.cohort import Cohort
from corvet.domain.read import Drawing, Reads, opinions
from corvet.errors import CorvetError
from corvet.io.annotations.detect import WRITERS
from corvet.io.annotations.sheets import Export
from corvet.io.images.viewing import copy_for_viewing
from corvet.labelling.plan import load_plan
from corvet.labelling.provenance import handout, record_handouts
from corvet.study.folder import Study
from corvet.study.records import load_cohort
from corvet.study.store import open_store

What = Literal["reads", "labels", "prelabels"]
Drawings = dict[str, Drawing]
VIEWERS = ("labelme", "label-studio", "cvat")  # The other formats go to programs, at full depth.


def export(study: Study, folder: Path, *, what: What, form: str) -> int:
    """All or nothing. Returns the number of films."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CorvetError(f"{folder} is not empty. Name a new folder.")
    cohort = load_cohort(study)
    groups = {"reads": _by_reader, "labels": _labels, "prelabels": _prelabels}[what](study, cohort)
    if not (films := {image for drawings in groups.values() for image in drawings}):
        raise CorvetError(f"The study has no {what} to export. See `corvet status`.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        (draft := Path(scratch) / "export").mkdir()
        for name, drawings in groups.items():
            exports = [
                Export(
                    f"../images/{image}.png",
                    cohort.radiographs[image].shape,
                    drawn,
                    what == "prelabels" and drawn != Drawing(),
                )
                for image, drawn in sorted(drawings.items())
            ]
            (draft / name).mkdir()
            WRITERS[form](draft / name, exports, study.protocol)
        (draft / "images").mkdir()
        copy = copy_for_viewing if form in VIEWERS else shutil.copyfile
        for image in films:
            copy(study.image(image), draft / "images" / f"{image}.png")
        if offered := {i: drawn for i, drawn in groups.get(what, {}).items() if drawn != Drawing()}:
            with open_store(study) as store:
                record_handouts(store, offered.values(), exported=offered)
        draft.replace(folder)
    return len(films)


def _by_reader(study: Study, cohort: Cohort) -> dict[str, Drawings]:
    reads = [read for read in Reads.load(study.reads).reads if read.image in cohort.radiographs]
    groups: dict[str, Drawings] = defaultdict(dict)
    folders: dict[str, str] = {}
    for task in study.tasks:
        for read in opinions(reads, task.protocol, first=False):
            if read.reader not in folders:
                name = "reader-" + re.sub(r"[^\w@-]+", "_", read.reader)[:50]
                folders[read.reader] = f"{name}.{len(folders)}" if name in groups else name
            _add(groups[folders[read.reader]], read.image, read)
    return groups


def _labels(study: Study, cohort: Cohort) -> dict[str, Drawings]:
    drawings = Drawings()
    for task in study.tasks:
        for image, label in cohort.labels_of(task.kind).items():
            if not label.disputed:
                _add(drawings, image, label)
    return {"labels": drawings}


def _prelabels(study: Study, cohort: Cohort) -> dict[str, Drawings]:
    """Every film that awaits a first read, with its pre-label unless it is to be read blind."""
    drawings, plan = Drawings(), load_plan(study, cohort)
    for task in cohort.labels.begun(study.tasks):
        for need in plan.needs(task.kind):
            if need.reason in ("first", "anew"):
                _add(drawings, need.image, handout(need.prelabel or Drawing()))
    return {"prelabels": drawings}


def _add(drawings: Drawings, image: str, more: Drawing) -> None:
    had = drawings.get(image, Drawing())
    drawings[image] = Drawing(points=had.points | more.points, regions=had.regions | more.regions)
