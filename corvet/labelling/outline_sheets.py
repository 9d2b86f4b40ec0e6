"""The readers' work on regions: a list of tasks, and a labelme file for each pre-label."""

import os

from corvet.domain.manifest import Manifest
from corvet.io.annotations.labelme import SUFFIX, encode
from corvet.io.annotations.sheets import Export
from corvet.io.tables import write_table
from corvet.labelling.prelabels import Proposals
from corvet.labelling.provenance import handout
from corvet.labelling.tasks import Task
from corvet.study.folder import Study
from corvet.util.files import write_atomically


def write_outline_sheets(
    study: Study, manifest: Manifest, tasks: list[Task], earlier: Proposals, now: Proposals
) -> None:
    """A file that a reader has edited is never replaced or removed."""

    def content(image: str, proposals: Proposals) -> bytes | None:
        if image not in proposals.images or image not in manifest.images:
            return None
        drawn, entry = handout(proposals.images[image]), manifest.images[image]
        film = os.path.relpath(study.image(image), study.outline_files)
        return encode(Export(film, entry.shape, drawn, prelabel=True))

    for path in list(study.outline_files.glob(f"*{SUFFIX}")):
        if path.read_bytes() == content(path.stem, earlier):
            path.unlink()
    for image in (task.image for task in tasks if task.proposal):
        study.outline_files.mkdir(exist_ok=True)
        if not (path := study.outline_files / f"{image}{SUFFIX}").exists():
            write_atomically(path, content(image, now) or b"")
    study.outline_tasks.unlink(missing_ok=True)
    if tasks:
        write_table(study.outline_tasks, Task._fields[:3], [task[:3] for task in tasks])
