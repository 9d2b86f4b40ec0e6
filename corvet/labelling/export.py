"""Write a study's reads, labels or pre-labels in another tool's format, beside their films."""

import re
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Literal

from corvet.domain.label import Labels
from corvet.domain.manifest import Manifest
from corvet.domain.read import Drawing, Reads, opinions
from corvet.errors import CorvetError
from corvet.io.annotations.detect import WRITERS
from corvet.io.annotations.sheets import Export
from corvet.labelling.prelabels import Prelabels
from corvet.labelling.provenance import handout, record_offers
from corvet.labelling.tasks import kept_blind
from corvet.study.folder import Study

What = Literal["reads", "labels", "prelabels"]
Drawings = dict[str, Drawing]


def export(study: Study, folder: Path, *, what: What, form: str) -> int:
    """All or nothing. Returns the number of films."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CorvetError(f"{folder} is not empty. Name a new folder.")
    manifest = Manifest.load(study.manifest)
    groups: dict[str, Drawings]
    groups = _by_reader(study) if what == "reads" else {what: _to_hand_out(study, manifest, what)}
    if not (films := {image for drawings in groups.values() for image in drawings}):
        raise CorvetError(f"The study has no {what} to export. See `corvet status`.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        (draft := Path(scratch) / "export").mkdir()
        for name, drawings in groups.items():
            exports = [
                Export(
                    f"../images/{image}.png",
                    manifest.images[image].shape,
                    drawn,
                    what == "prelabels" and drawn != Drawing(),
                )
                for image, drawn in sorted(drawings.items())
            ]
            (draft / name).mkdir()
            WRITERS[form](draft / name, exports, study.protocol)
        (draft / "images").mkdir()
        for image in films:
            shutil.copyfile(study.image(image), draft / "images" / f"{image}.png")
        if offered := {i: drawn for i, drawn in groups.get(what, {}).items() if drawn != Drawing()}:
            record_offers(study, offered.values(), exported=offered)
        draft.replace(folder)
    return len(films)


def _by_reader(study: Study) -> dict[str, Drawings]:
    reads, groups = Reads.load(study.reads).reads, defaultdict[str, Drawings](dict)
    folders: dict[str, str] = {}
    for kind in study.protocol.kinds:
        for read in opinions(reads, study.protocol.only(kind), first=False):
            if read.reader not in folders:
                name = "reader-" + re.sub(r"[^\w@-]+", "_", read.reader)[:50]
                folders[read.reader] = f"{name}.{len(folders)}" if name in groups else name
            _add(groups[folders[read.reader]], read.image, read)
    return groups


def _to_hand_out(study: Study, manifest: Manifest, what: What) -> Drawings:
    """Undisputed labels; or every unread film, with its pre-label where it has one."""
    labels, drawings = Labels.load(study.labels), Drawings()
    prelabels = Prelabels.load(study.prelabels)
    for kind in labels.kinds(study.protocol):
        own, proposals = labels.of(kind), prelabels.of(kind).images
        blind = kept_blind(study, manifest.without(labels.rejected), own)
        proposals = {image: drawn for image, drawn in proposals.items() if image not in blind}
        for image, entry in manifest.without(labels.rejected).images.items():
            if what == "labels" and image in own and not own[image].disputed:
                _add(drawings, image, own[image])
            elif what == "prelabels" and image not in own and entry.split != "external":
                _add(drawings, image, handout(proposals.get(image, Drawing())))
    return drawings


def _add(drawings: Drawings, image: str, more: Drawing) -> None:
    had = drawings.get(image, Drawing())
    drawings[image] = Drawing(points=had.points | more.points, regions=had.regions | more.regions)
