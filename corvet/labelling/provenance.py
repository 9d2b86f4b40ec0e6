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
from corvet.study.store import Store
from corvet.util.files import digest

HANDY = 0.006  # of a region's size: this tolerance leaves few enough corners to drag


def handout(proposal: Drawing) -> Drawing:
    """Round a pre-label to a tenth of a pixel, which every format keeps."""
    outlines = as_arrays(proposal.regions)
    outlines = {name: simplified(outline, HANDY).round(1) for name, outline in outlines.items()}
    points = {name: (round(x, 1), round(y, 1)) for name, (x, y) in proposal.points.items()}
    return Drawing(points=points, regions=named_outlines(outlines))


def record_handouts(
    store: Store, drawings: Iterable[Drawing], exported: Iterable[str] = ()
) -> None:
    """`exported` names the images that go to a tool which cannot say what a reader was shown."""
    parts = (p for d in drawings for p in (list(d.points.values()), *d.regions.values()) if p)
    store.add_offers([*map(_mark, parts), *exported])


def traced_to_prelabels(store: Store, content: AnnotationFile) -> AnnotationFile:
    """Mark the annotations that began from a pre-label, and drop those that nobody looked at."""
    reads, result, unsigned = defaultdict(list), replace(content, annotations=[]), 0
    for part in content.annotations:
        # The app's blind reads were shown nothing, so a likeness to a pre-label is chance.
        blind = part.shown == "nothing" and bool(part.time)
        untouched = part.untouched or (not blind and store.was_offered(_mark(part.points)))
        reads[part.image, part.reader, bool(part.region)].append(replace(part, untouched=untouched))
    for (image, *_), parts in reads.items():
        if all(part.untouched and part.shown != "prelabel" for part in parts):
            unsigned += 1
        elif any(part.untouched for part in parts):
            result.annotations += [replace(part, shown="prelabel") for part in parts]
        elif parts[0].shown == "unknown" and store.was_offered(PureWindowsPath(image).stem):
            result.annotations += [replace(p, shown="prelabel", shown_inferred=True) for p in parts]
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
