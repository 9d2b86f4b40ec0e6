"""Outline a film's regions, and measure them."""

from collections.abc import Container, Iterator
from statistics import fmean

import cv2
import numpy as np

from corvet.domain.read import named_outlines
from corvet.domain.recipe import UnetRecipe
from corvet.inference.card import anchors_of
from corvet.inference.counting import Count
from corvet.inference.flags import at_the_edge, drifts, implausible, recognised, unclear
from corvet.inference.locate import GLANCES, STRAIGHT, Sighting, mean_points
from corvet.inference.masks import SeenMask, outline_of
from corvet.inference.measurer import Measurer
from corvet.inference.networks import Examination
from corvet.inference.prediction import Prediction
from corvet.io.images import spaces
from corvet.io.images.film import Film
from corvet.io.images.outlines import simplified
from corvet.util.arrays import Floats, Outline, Pixels

MIN_CRISPNESS = 0.6
BODY = (0.7, 1.05)  # a vertebral body's least and greatest length, from one disc to the next
EDGE = 0.005  # of the outlines' extent. One that a film cuts short runs right up to its edge.

Seen = dict[str, list[SeenMask]]  # each region's looks


def centre_crop(film: Film, size: int) -> tuple[Floats, Pixels]:
    """Jeong & Sung's view, and the map to it."""
    middles = spaces.centre(film.shape), spaces.centre((size, size))
    view = spaces.affine(STRAIGHT * size / min(film.shape), *middles)
    return view, cv2.createCLAHE(2.0, (8, 8)).apply(film.view(view, size))


class Outliner(Measurer):
    kind = "regions"

    def _examine(self, exam: Examination) -> Prediction:
        film, papers = exam.film, isinstance(self.card.training.recipe, UnetRecipe)
        looks, uncounted = [] if papers else self._locate(exam), []
        if self.card.counting and recognised(looks, self.calibration):
            uncounted = self._count(exam, *self._rough_line(looks[0]))
            if exam.count and not uncounted:
                looks = self._on_the_first_vertebra(looks, exam.count)
        seen = self._in_one_crop(film) if papers else self._closely(film, looks)
        crispness = [fmean(mask.crispness for mask in masks) for masks in seen.values()]
        confidence = fmean([look.score for look in looks] or crispness)
        outlines = {n: one for n, masks in seen.items() if (one := outline_of(masks)) is not None}
        if confidence < self.calibration.min_confidence:
            doubts = ["not_recognised"]
        elif uncounted:
            doubts = uncounted
        elif (
            len(outlines) < len(seen)
            or min(crispness) < MIN_CRISPNESS
            or self._lost(looks)
            or (exam.count and self._misfits(outlines, exam.count))
        ):
            doubts = ["uncertain_region"]
        else:
            doubts = list(self._doubts(film, outlines, seen, looks))
        sizes = {} if doubts else self.protocol.sizes(outlines)
        corner = 2 * spaces.centre(film.shape) + 0.5
        drawn = {name: simplified(one.clip(-0.5, corner)) for name, one in outlines.items()}
        return Prediction(
            regions=named_outlines({name: one for name, one in drawn.items() if len(one) > 2}),
            indices={} if doubts else self.protocol.measure_sizes(sizes, film.shape),
            discs=exam.count.discs.tolist() if exam.count and exam.count.clear else [],
            measurements=sizes,
            flags=doubts,
            confidence=confidence,
        )

    def _on_the_first_vertebra(self, looks: list[Sighting], count: Count) -> list[Sighting]:
        """The count says which vertebra to outline, whichever one the first network chose."""
        assert self.protocol.spine
        if self.protocol.spine.first not in self.card.small_regions:
            return looks
        (anchor,) = self._anchors_of([self.protocol.spine.first])
        middle = count.first_body(mean_points(looks).mean(axis=0))
        return [look.with_points([anchor], middle) for look in looks]

    def _misfits(self, outlines: dict[str, Outline], count: Count) -> bool:
        """Whether the first vertebra's outline is too long or too short for its two discs."""
        spine = self.protocol.spine
        if not (self.card.counting and spine and spine.first):
            return False
        length = max(cv2.minAreaRect(outlines[spine.first].astype(np.float32))[1])
        return not BODY[0] <= length / np.linalg.norm(count.discs[1] - count.discs[0]) <= BODY[1]

    def _in_one_crop(self, film: Film) -> Seen:
        view, grey = centre_crop(film, self.card.size)
        ((logits,),) = self._networks.first(grey[None, None].astype(np.float32))
        masks = [SeenMask.of(one, view, self.card.size) for one in logits]
        return {name: [mask] for name, mask in zip(self.protocol.regions, masks, strict=True)}

    def _closely(self, film: Film, looks: list[Sighting]) -> Seen:
        seen = {
            name: [look.masks[n] for look in looks] for n, name in enumerate(self.protocol.regions)
        }
        if magnifier := self._networks.magnifier:
            frame, small = looks[0].frame, self.card.small_regions
            middles = mean_points(looks)[self._anchors_of(small)]
            middles = magnifier.refine(film, middles, frame)
            frames = [spaces.affine(glance, middles[0], middles[0]) for glance in GLANCES]
            closer = [magnifier.masks(film, middles, frame @ one) for one in frames]
            seen |= {name: [masks[n] for masks in closer] for n, name in enumerate(small)}
        return seen

    def _anchors_of(self, regions: Container[str]) -> list[int]:
        return anchors_of(self.card.protocol, self.card.small_regions, regions)

    def _lost(self, looks: list[Sighting]) -> bool:
        needed = self._anchors_of(self.protocol.whole_regions)
        return bool(looks and needed) and unclear(looks, needed)

    def _doubts(
        self, film: Film, outlines: dict[str, Outline], seen: Seen, looks: list[Sighting]
    ) -> Iterator[str]:
        protocol, down = self.protocol, self.protocol.down(outlines)
        decisive = [(one, one.rests_on(outlines, down)) for one in protocol.measurements.values()]
        in_view = all(any(seen[n][0].shows(points) for n in one.of) for one, points in decisive)
        every = np.concatenate(list(outlines.values()))
        if not in_view or any(
            at_the_edge(points, every, film.shape, EDGE) for _, points in decisive
        ):
            yield "outside_image"
        if self._hops(outlines, looks) or self._drifts(seen):
            yield "unstable"
        if implausible(protocol.measure_sizes(protocol.sizes(outlines), film.shape), protocol):
            yield "implausible"

    def _hops(self, outlines: dict[str, Outline], looks: list[Sighting]) -> bool:
        """Whether a look put a small region elsewhere, as on the next vertebra."""
        small = self.card.small_regions
        return any(
            cv2.pointPolygonTest(outlines[name].astype(np.float32), point, measureDist=False) < 0
            for look in looks
            for name, point in zip(
                small, look.points[self._anchors_of(small)].tolist(), strict=True
            )
        )

    def _drifts(self, seen: Seen) -> bool:
        lengths = []
        for masks in zip(*seen.values(), strict=False):
            outlines = [one for mask in masks if (one := outline_of([mask])) is not None]
            if len(outlines) < len(masks):
                return True
            sizes = self.protocol.sizes(dict(zip(seen, outlines, strict=True)))
            lengths.append(
                [
                    sizes[name] ** (1 / one.dimension)
                    for name, one in self.protocol.measurements.items()
                ]
            )
        return drifts(lengths, np.mean(lengths, axis=0), self.calibration)
