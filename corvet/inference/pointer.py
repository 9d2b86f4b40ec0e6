"""Place a film's landmarks, and measure them."""

from collections.abc import Container, Sequence
from statistics import fmean

import numpy as np

from corvet.domain.read import named
from corvet.domain.recipe import HeatmapRecipe
from corvet.inference.counting import Count
from corvet.inference.flags import index_flags, recognised
from corvet.inference.locate import STRAIGHT, Sighting, mean_points
from corvet.inference.masks import outline_of
from corvet.inference.measurer import Measurer
from corvet.inference.networks import Examination
from corvet.inference.prediction import Prediction
from corvet.io.images import spaces
from corvet.io.images.film import Film
from corvet.io.images.outlines import widest_span
from corvet.util.arrays import Floats, Points


class Pointer(Measurer):
    kind = "points"

    def _examine(self, exam: Examination) -> Prediction:
        film, recipe = exam.film, self.card.training.recipe
        if not recipe.learns_points:
            return self._classify(film)
        if isinstance(recipe, HeatmapRecipe):
            points, looks = self._search(exam)
        else:
            points, looks = self._regress(film)
        confidence = fmean(look.score for look in looks)
        if not recognised(looks, self.calibration):
            return self._refusal(film, points, ["not_recognised"], confidence)
        if self.card.counting:
            ends, below = self.protocol.along_the_spine(points)
            if doubts := self._count(exam, ends, below):
                return self._refusal(film, points, doubts, confidence)
            assert exam.count
            assert self.protocol.spine
            rows = self.protocol.ends(self.protocol.spine.line)
            points[rows] = exam.count.ends + self.card.counting.offsets @ exam.count.axes(below)
            looks = [look.with_points(rows, points[rows]) for look in looks]
        flags = {
            name: list(
                index_flags(name, points, looks, film.shape, self.protocol, self.calibration)
            )
            for name in self.protocol.indices
        }
        discs = [] if exam.count is None else exam.count.discs.tolist()
        if doubts := flags[self.protocol.main_index]:
            return self._refusal(film, points, doubts, confidence, discs=discs)
        values = {name: v for name, v in self.protocol.measure(points).items() if not flags[name]}
        return Prediction(
            points=named(points, self.protocol),
            indices=values,
            buchanan=self._buchanan(exam.count, points, values) if exam.count else {},
            discs=discs,
            withheld={name: doubts for name, doubts in flags.items() if doubts},
            confidence=confidence,
        )

    def _refusal(
        self,
        film: Film,
        points: Points,
        flags: list[str],
        confidence: float,
        *,
        discs: Sequence[tuple[float, float]] = (),
    ) -> Prediction:
        guess = named(points.clip(0, 2 * spaces.centre(film.shape)), self.protocol)
        return Prediction(points=guess, discs=list(discs), flags=flags, confidence=confidence)

    def _search(self, exam: Examination) -> tuple[Points, list[Sighting]]:
        looks = self._locate(exam)
        points = mean_points(looks)[: len(self.protocol.landmarks)]
        if self._networks.magnifier and not self.card.small_regions:
            points = self._networks.magnifier.refine(exam.film, points, looks[0].frame)
        return self._on_outlines(self.protocol.squared(points), looks), looks

    def _on_outlines(self, points: Points, looks: list[Sighting]) -> Points:
        """Move each line that is a region's widest span onto the outline, which places it best."""
        protocol = self.protocol
        regions = [*self.card.protocol.regions, *self.card.guide_regions]
        for rule in protocol.constraints:
            axis = protocol.vector(points, rule.to)
            if rule.widest_of in regions and axis.any():
                outline = outline_of([look.masks[regions.index(rule.widest_of)] for look in looks])
                if outline is not None:
                    span = widest_span(outline, axis)
                    backwards = (span[1] - span[0]) @ protocol.vector(points, rule.line) < 0
                    points[protocol.ends(rule.line)] = span[::-1] if backwards else span
        return points

    def _buchanan(self, count: Count, points: Points, names: Container[str]) -> dict[str, float]:
        """For each index in vertebrae, the sum of what its lengths cover along the spine."""
        protocol = self.protocol
        return {
            name: sum(
                count.covered_by(protocol.length(points, (line,)))
                for line in protocol.indices[name].lengths
            )
            for name in protocol.in_vertebrae
            if name in names
        }

    def _regress(self, film: Film) -> tuple[Points, list[Sighting]]:
        view, seen, confidence = self._look_once(film)
        points = spaces.apply(np.linalg.inv(view), seen)
        return points, [Sighting(points, confidence, STRAIGHT, view, [])]

    def _classify(self, film: Film) -> Prediction:
        _, chances, confidence = self._look_once(film)
        names = self.protocol.main.classes.names if self.protocol.main.classes else ()
        unfamiliar = confidence.item() < self.calibration.min_confidence
        return Prediction(
            classes=dict(zip(names, chances.tolist(), strict=True)),
            flags=["not_recognised", "classes_only"] if unfamiliar else ["classes_only"],
            confidence=confidence.item(),
        )

    def _look_once(self, film: Film) -> tuple[Floats, Floats, Floats]:
        view = spaces.whole_film(film.shape, self.card.size, STRAIGHT)
        grey = film.view(view, self.card.size)[None, None].astype(np.float32)
        (answer,), (confidence,) = self._networks.first(grey)
        return view, answer, confidence
