"""Measure radiographs with a model folder."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np

from corvet.arrays import Pixels, Points
from corvet.documents import Document
from corvet.images import spaces
from corvet.images.film import Film
from corvet.labels.reads import NamedPoints, named
from corvet.measure.calibration import CALIBRATION_FILE, Calibration
from corvet.measure.card import NETWORK_FILE, ModelCard
from corvet.measure.locate import LOST, Locator, Sighting
from corvet.measure.runtime import open_network

MIN_LANDMARK_CONFIDENCE = 0.2  # of each landmark that an index uses
EDGE = 0.015  # of the points' extent: a landmark this near the edge may really lie beyond it
MAX_DRIFT = 0.06  # of an index between the close looks, as a share of it

FLAGS = {
    "unreadable": "the file cannot be read as an image",
    "not_recognised": "the model does not recognise the anatomy",
    "uncertain_landmark": "a landmark that the index needs was not clearly found",
    "outside_image": "a landmark that the index needs lies at or past the edge of the image",
    "unstable": "repeated looks at the image gave different values",
    "implausible": "the value is outside the protocol's plausible range",
}


class Prediction(Document):
    """With any flag there are no indices, and `points` are a best guess for a reviewer."""

    points: NamedPoints = {}
    indices: dict[str, float] = {}
    flags: list[str] = []
    intervals: dict[str, tuple[float, float]] = {}
    cutoffs_reached: dict[str, dict[str, bool]] = {}
    confidence: float = 0.0
    synthetic: bool = False

    @property
    def reason(self) -> str:
        """Why there is no number, or empty."""
        return "; ".join(FLAGS[flag] for flag in self.flags)


class Model:
    """A model folder, opened. Safe to use from several threads."""

    def __init__(self, folder: Path) -> None:
        self.card = ModelCard.load(folder)
        self.protocol = self.card.protocol
        self.calibration = Calibration.load(folder / CALIBRATION_FILE)
        network = open_network(folder / NETWORK_FILE)
        self._locator = Locator(network, np.array(self.card.template), self.card.size)
        self._needed = sorted({n for line in self.protocol.lines for n in self.protocol.ends(line)})

    def measure(self, pixels: Pixels, *, synthetic: bool = False) -> Prediction:
        looks = self._locator.locate(Film(pixels), needed=self.calibration.min_confidence)
        points = self.protocol.squared(np.mean([look.points for look in looks], axis=0))
        flags = list(self._flags(points, looks, pixels.shape))
        indices = {} if flags else self.protocol.measure(points)
        if flags:
            points = points.clip(0, 2 * spaces.centre(pixels.shape))
        # A model that validation has not checked gets no interval, and no clinical cutoff.
        bounds = {n: one.half_width for n, one in self.calibration.intervals.items() if indices}
        return Prediction(
            points=named(points, self.protocol),
            indices=indices,
            flags=flags,
            intervals={n: (indices[n] - half, indices[n] + half) for n, half in bounds.items()},
            cutoffs_reached={
                name: {cutoff.name: bool(cutoff.reached(indices[name])) for cutoff in cutoffs}
                for name in bounds
                if (cutoffs := self.protocol.indices[name].clinical_cutoffs)
            },
            confidence=fmean(look.score for look in looks),
            synthetic=synthetic or self.card.synthetic,
        )

    def _flags(
        self, points: Points, looks: list[Sighting], shape: tuple[int, ...]
    ) -> Iterator[str]:
        confidence = np.mean([look.confidence for look in looks], axis=0)
        if confidence.mean() < self.calibration.min_confidence:
            yield "not_recognised"
            return
        guessed = any(look.confidence[self._needed].min() < LOST for look in looks)
        if guessed or confidence[self._needed].min() < MIN_LANDMARK_CONFIDENCE:
            yield "uncertain_landmark"
        margin = EDGE * float(np.ptp(points, axis=0).max())
        if not spaces.inside(points[self._needed], shape, margin=-margin).all():
            yield "outside_image"
        values = self.protocol.measure(points)
        each = [list(self.protocol.measure(look.points).values()) for look in looks]
        if not (np.ptp(each, axis=0) <= MAX_DRIFT * np.array(list(values.values()))).all():
            yield "unstable"
        ranges = {name: index.plausible for name, index in self.protocol.indices.items()}
        if not all(low <= values[name] <= high for name, (low, high) in ranges.items()):
            yield "implausible"
