"""The readers' work on regions: a list of tasks, and a labelme file for each pre-label."""

import os
import re
from collections.abc import Mapping

from corvet.domain.cohort import Cohort
from corvet.domain.read import Drawing
from corvet.io.annotations.labelme import SUFFIX, encode
from corvet.io.annotations.sheets import Export
from corvet.io.images.viewing import preview
from corvet.io.tables import write_table
from corvet.labelling.instructions import Instruction
from corvet.labelling.proposals import Proposals
from corvet.labelling.provenance import handout
from corvet.study.folder import Study
from corvet.util.files import write_atomically


def write_outline_sheets(
    study: Study,
    cohort: Cohort,
    todo: list[Instruction],
    names: Mapping[str, str],
    earlier: Proposals,
) -> None:
    """A file that a reader has edited is never replaced or removed."""
    films = cohort.manifest.stored

    def content(image: str, proposal: Drawing, picture: bytes | None = None) -> bytes:
        film = os.path.relpath(study.image(image), study.outline_files)
        return encode(Export(film, films[image].shape, handout(proposal), prelabel=True), picture)

    for path in list(study.outline_files.glob(f"*{SUFFIX}")):
        proposal = earlier.images.get(path.stem) if path.stem in films else None
        if proposal and _without_picture(path.read_bytes()) == content(path.stem, proposal):
            path.unlink()
    for need, _ in todo:
        path = study.outline_files / f"{need.image}{SUFFIX}"
        if need.prelabel and not path.exists():
            picture = preview(study.image(need.image))
            write_atomically(path, content(need.image, need.prelabel, picture))
    study.outline_tasks.unlink(missing_ok=True)
    if rows := [(need.image, text, names.get(need.image)) for need, text in todo]:
        write_table(study.outline_tasks, ("image", "task", "original"), rows)


def _without_picture(content: bytes) -> bytes:
    return re.sub(rb'"imageData": "[^"]*"', b'"imageData": null', content)
