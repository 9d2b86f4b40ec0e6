"""The readers' work on regions: a list of tasks, and a labelme file for each pre-label."""

import os

from corvet.images.outlines import simplified
from corvet.labels.formats.labelme import SUFFIX, encode
from corvet.labels.reads import as_arrays, named_outlines
from corvet.study.folder import Study
from corvet.study.manifest import Manifest
from corvet.study.prelabels import Proposals
from corvet.study.tasks import Task
from corvet.tables import write_table

HANDY = 0.006  # of a region's size: this tolerance leaves few enough corners to drag


def write_outline_sheets(
    study: Study, manifest: Manifest, tasks: list[Task], earlier: Proposals, now: Proposals
) -> None:
    """A file that a reader has edited is never replaced or removed."""

    def content(image: str, proposals: Proposals) -> bytes | None:
        if image not in proposals.images or image not in manifest.images:
            return None
        drawn, entry = as_arrays(proposals.images[image].regions), manifest.images[image]
        outlines = named_outlines({name: simplified(one, HANDY) for name, one in drawn.items()})
        film = os.path.relpath(study.image(image), study.outline_files)
        return encode(outlines, film, (entry.height, entry.width), prelabel=True)

    for path in list(study.outline_files.glob(f"*{SUFFIX}")):
        if path.read_bytes() == content(path.stem, earlier):
            path.unlink()
    for image in now.images:
        study.outline_files.mkdir(exist_ok=True)
        if not (path := study.outline_files / f"{image}{SUFFIX}").exists():
            path.write_bytes(content(image, now) or b"")
    study.outline_tasks.unlink(missing_ok=True)
    if tasks:
        write_table(study.outline_tasks, Task._fields[:3], [task[:3] for task in tasks])
