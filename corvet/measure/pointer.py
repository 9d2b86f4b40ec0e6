"""Place a film's landmarks, and measure them."""

from statistics import fmean

import numpy as np

from corvet.arrays import Floats, Points
from corvet.images import spaces
from corvet.images.film import Film
from corvet.labels.reads import named
from corvet.measure.flags import flags
from corvet.measure.locate import STRAIGHT, Sighting, mean_points
from corvet.measure.measurer import Measurer
from corvet.measure.prediction import Prediction
from corvet.recipe import HeatmapRecipe


class Pointer(Measurer):
    def _examine(self, film: Film) -> Prediction:
        recipe = self.card.training.recipe
        if not recipe.learns_points:
            return self._classify(film)
        points, looks = (
            self._search(film) if isinstance(recipe, HeatmapRecipe) else self._regress(film)
        )
        doubts = list(flags(points, looks, film.shape, self.protocol, self.calibration))
        if doubts:
            points = points.clip(0, 2 * spaces.centre(film.shape))
        return Prediction(
            points=named(points, self.protocol),
            indices={} if doubts else self.protocol.measure(points),
            flags=doubts,
            confidence=fmean(look.score for look in looks),
        )

    def _search(self, film: Film) -> tuple[Points, list[Sighting]]:
        looks = self._locate(film)
        points = mean_points(looks)
        if self._magnifier:
            points = self._magnifier.refine(film, points, looks[0].frame)
        return self.protocol.squared(points), looks

    def _regress(self, film: Film) -> tuple[Points, list[Sighting]]:
        view, seen, confidence = self._look_once(film)
        points = spaces.apply(np.linalg.inv(view), seen)
        return points, [Sighting(points, confidence, STRAIGHT, view, [])]

    def _classify(self, film: Film) -> Prediction:
        _, chances, confidence = self._look_once(film)
        names = self.protocol.main.classes.names if self.protocol.main.classes else ()
        strange = confidence.item() < self.calibration.min_confidence
        return Prediction(
            classes=dict(zip(names, chances.tolist(), strict=True)),
            flags=["not_recognised"] * strange + ["classes_only"],
            confidence=confidence.item(),
        )

    def _look_once(self, film: Film) -> tuple[Floats, Floats, Floats]:
        view = spaces.whole_film(film.shape, self.card.size, STRAIGHT)
        grey = film.view(view, self.card.size)[None, None].astype(np.float32)
        (answer,), (confidence,) = self._network(grey)
        return view, answer, confidence
