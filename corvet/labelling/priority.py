"""Which unread images to read next: varied ones at first, then those that the model doubts."""

import io

import cv2
import numpy as np

from corvet.domain.read import Drawing, in_order
from corvet.inference.prediction import Prediction
from corvet.io.images import spaces
from corvet.io.images.decode import decode
from corvet.io.images.film import stretch
from corvet.stats.variety import most_useful
from corvet.study.folder import Study
from corvet.util.arrays import Floats
from corvet.util.files import write_atomically
from corvet.util.parallel import spread

THUMBNAIL = 16  # pixels a side: enough for framing, build and exposure
CONSIDERED = 1000  # of the unread images, and of the labelled; the work grows with its square
CHOSEN = 100  # more than are read between two runs; the rest follow by doubt alone


def reading_order(
    study: Study,
    unread: list[str],
    labelled: dict[str, Drawing],
    proposals: dict[str, Prediction],
) -> list[str]:
    doubt = {image: _doubt(proposals.get(image)) for image in unread}
    ranked = sorted(unread, key=lambda image: -doubt[image])
    candidates, known = ranked[:CONSIDERED], list(labelled)[:CONSIDERED]
    if not candidates:
        return []
    features = [_thumbnails(study, candidates + known)]
    if proposals and proposals[candidates[0]].points:
        drawn = [proposals[image] for image in candidates] + [labelled[i] for i in known]
        features.append(_shapes([in_order(drawing.points, study.protocol) for drawing in drawn]))
    picks = most_useful(
        [feature[: len(candidates)] for feature in features],
        [feature[len(candidates) :] for feature in features],
        np.array([doubt[image] for image in candidates]),
        count=CHOSEN,
    )
    return list(dict.fromkeys([*(candidates[n] for n in picks), *ranked]))


def _doubt(proposal: Prediction | None) -> float:
    if proposal is None:
        return 1.0
    return max(1 - proposal.confidence, 0.5 if proposal.flags else 0.01)


def _thumbnails(study: Study, images: list[str]) -> Floats:
    def thumbnail(image: str) -> Floats:
        path = study.thumbnail(image)
        if not path.exists():
            grey, file = stretch(decode(study.image(image)).pixels), io.BytesIO()
            np.save(file, cv2.resize(grey, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA))
            write_atomically(path, file.getvalue())
        small = np.load(path).ravel()
        return np.asarray((small - small.mean()) / (small.std() + 1))

    return np.array(list(spread(thumbnail, images, "Choosing images to read")))


def _shapes(points: list[Floats]) -> Floats:
    """Lay each shape on the last, which is a label if there is one, so only the anatomy differs."""
    return np.array(
        [spaces.apply(spaces.align(shape, points[-1]), shape).ravel() for shape in points]
    )
