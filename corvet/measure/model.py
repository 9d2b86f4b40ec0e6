"""Measure radiographs with a model folder."""

from pathlib import Path
from statistics import fmean

import numpy as np

from corvet.arrays import Floats, Pixels, Points
from corvet.documents import Document
from corvet.images import spaces
from corvet.images.film import Film
from corvet.labels.reads import NamedPoints, named
from corvet.learn.recipe import HeatmapRecipe
from corvet.measure.calibration import CALIBRATION_FILE, Calibration
from corvet.measure.card import NETWORK_FILE, ZOOM_FILE, ModelCard
from corvet.measure.flags import FLAGS, flags
from corvet.measure.locate import STRAIGHT, Locator, Sighting, mean_points
from corvet.measure.runtime import open_network
from corvet.measure.zoom import Magnifier


class Prediction(Document):
    """With any flag there are no indices, and `points` are a best guess for a reviewer."""

    points: NamedPoints = {}
    indices: dict[str, float] = {}
    flags: list[str] = []
    intervals: dict[str, tuple[float, float]] = {}
    cutoffs_reached: dict[str, dict[str, bool]] = {}
    classes: dict[str, float] = {}  # probabilities, from a model trained on classes alone
    confidence: float = 0.0
    synthetic: bool = False

    @property
    def reason(self) -> str:
        """Why there is no number, or empty."""
        return "; ".join(FLAGS[flag] for flag in self.flags)


class Model:
    """A model folder, opened. Safe to use from several threads.

    A core an image is fastest for many images. `threads` puts several on one.
    """

    def __init__(self, folder: Path, *, threads: int = 1) -> None:
        self.card = card = ModelCard.load(folder)
        self.protocol = card.protocol
        self.calibration = Calibration.load(folder / CALIBRATION_FILE)
        self._network = open_network(folder / NETWORK_FILE, threads)
        self._locator = Locator(self._network, np.array(card.template), card.training.recipe)
        self._magnifier = card.zoom and Magnifier(
            open_network(folder / ZOOM_FILE, threads), card.zoom
        )

    def measure(self, pixels: Pixels, *, synthetic: bool = False) -> Prediction:
        film, recipe = Film(pixels), self.card.training.recipe
        synthetic = synthetic or self.card.synthetic
        if not recipe.learns_points:
            return self._classify(film, synthetic=synthetic)
        points, looks = (
            self._search(film) if isinstance(recipe, HeatmapRecipe) else self._regress(film)
        )
        doubts = list(flags(points, looks, film.shape, self.protocol, self.calibration))
        indices = {} if doubts else self.protocol.measure(points)
        if doubts:
            points = points.clip(0, 2 * spaces.centre(pixels.shape))
        # A model that validation has not checked gets no interval, and no clinical cutoff.
        bounds = {n: one.half_width for n, one in self.calibration.intervals.items() if indices}
        return Prediction(
            points=named(points, self.protocol),
            indices=indices,
            flags=doubts,
            intervals={n: (indices[n] - half, indices[n] + half) for n, half in bounds.items()},
            cutoffs_reached={
                name: {cutoff.name: bool(cutoff.reached(indices[name])) for cutoff in cutoffs}
                for name in bounds
                if (cutoffs := self.protocol.indices[name].clinical_cutoffs)
            },
            confidence=fmean(look.score for look in looks),
            synthetic=synthetic,
        )

    def _search(self, film: Film) -> tuple[Points, list[Sighting]]:
        looks = self._locator.locate(film, needed=self.calibration.min_confidence)
        points = mean_points(looks)
        if self._magnifier:
            points = self._magnifier.refine(film, points, looks[0].frame)
        return self.protocol.squared(points), looks

    def _regress(self, film: Film) -> tuple[Points, list[Sighting]]:
        view, seen, confidence = self._look_once(film)
        points = spaces.apply(np.linalg.inv(view), seen)
        return points, [Sighting(points, confidence, STRAIGHT, view)]

    def _classify(self, film: Film, *, synthetic: bool) -> Prediction:
        _, chances, confidence = self._look_once(film)
        names = self.protocol.main.classes.names if self.protocol.main.classes else ()
        strange = confidence.item() < self.calibration.min_confidence
        return Prediction(
            classes=dict(zip(names, chances.tolist(), strict=True)),
            flags=["not_recognised"] * strange + ["classes_only"],
            confidence=confidence.item(),
            synthetic=synthetic,
        )

    def _look_once(self, film: Film) -> tuple[Floats, Floats, Floats]:
        view = spaces.whole_film(film.shape, self.card.size, STRAIGHT)
        grey = film.view(view, self.card.size)[None, None].astype(np.float32)
        (answer,), (confidence,) = self._network(grey)
        return view, answer, confidence
