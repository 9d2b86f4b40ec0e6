"""Know a pre-label when it comes back, so that it never passes for a reader's own work."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np
from numpy.typing import ArrayLike

from corvet.domain.annotation import AnnotationFile
from corvet.domain.read import Drawing, as_arrays, named_outlines
from corvet.io.images.outlines import simplified
from corvet.study.folder import Study
from corvet.study.store import Store, open_store
from corvet.util.files import digest

HANDY = 0.006  # of a region's size: this tolerance leaves few enough corners to drag


def handout(proposal: Drawing) -> Drawing:
    """To a tenth of a pixel, which every format keeps."""
    outlines = {
        n: simplified(one, HANDY).round(1) for n, one in as_arrays(proposal.regions).items()
    }
    points = {name: (round(x, 1), round(y, 1)) for name, (x, y) in proposal.points.items()}
    return Drawing(points=points, regions=named_outlines(outlines))


def record_offers(
    study: Study, drawings: Iterable[Drawing], *, exported: Iterable[str] = ()
) -> None:
    """`exported` names the images that go to a tool which cannot say what a reader was shown."""
    parts = (p for one in drawings for p in (list(one.points.values()), *one.regions.values()) if p)
    marks = [(mark,) for mark in (*map(_mark, parts), *exported)]
    with open_store(study) as store:
        store.executemany("INSERT OR IGNORE INTO offers VALUES (?)", marks)


def traced_to_offers(store: Store, found: AnnotationFile) -> AnnotationFile:
    def offered(mark: str) -> bool:
        return bool(store.execute("SELECT 1 FROM offers WHERE mark = ?", (mark,)).fetchone())

    groups, result, unsigned = defaultdict(list), replace(found, annotations=[]), 0
    for one in found.annotations:
        # The app's blind reads were shown nothing, so a likeness to a pre-label is chance.
        blind = one.shown == "nothing" and bool(one.time)
        traced = replace(one, untouched=one.untouched or (not blind and offered(_mark(one.points))))
        groups[one.image, one.reader, bool(one.region)].append(traced)
    for (image, *_), parts in groups.items():
        if all(one.untouched and one.shown != "prelabel" for one in parts):
            unsigned += 1
        elif any(one.untouched for one in parts) or (
            parts[0].shown == "unknown" and offered(PureWindowsPath(image).stem)
        ):
            result.annotations += [replace(one, shown="prelabel") for one in parts]
        else:
            result.annotations += parts
    if unsigned:
        result.notes.append(
            f"{unsigned} drawings are as Corvet gave them, with no sign that a reader looked, so "
            "they are not reads. To accept one, move any of its points a little"
        )
    return result


def _mark(points: ArrayLike) -> str:
    tenths = np.rint(np.asarray(points) * 10).astype(int).tolist()
    return digest(str(sorted(tenths)))[:20]
