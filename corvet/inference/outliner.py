"""Outline a film's regions, and measure them."""

from collections.abc import Container, Iterator
from statistics import fmean

import cv2
import numpy as np

from corvet.domain.measurement import Measurement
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
EDGE = 0.005  # a share of the outlines' extent. A region that is cut off runs right to the edge.
# An index may go by the cube of a vertebra's length, so a vertebra gets more looks.
VERTEBRA_GLANCES = [spaces.turn(degrees) * zoom for degrees in (-6, 0, 6) for zoom in (0.95, 1.05)]

Seen = dict[str, list[SeenMask]]  # each region's looks


def centre_crop(film: Film, size: int) -> tuple[Floats, Pixels]:
    """Crop and equalise a film as Jeong & Sung do. Return the map to the crop, and the crop."""
    middles = spaces.centre(film.shape), spaces.centre((size, size))
    view = spaces.affine(STRAIGHT * size / min(film.shape), *middles)
    return view, cv2.createCLAHE(2.0, (8, 8)).apply(film.view(view, size))


def _outlines(seen: Seen) -> dict[str, Outline]:
    """Outline each region, leaving out those whose masks are empty."""
    traced = {name: outline_of(masks) for name, masks in seen.items()}
    return {name: outline for name, outline in traced.items() if outline is not None}


class Outliner(Measurer):
    kind = "regions"

    def _examine(self, exam: Examination) -> Prediction:
        film = exam.film
        is_unet = isinstance(self.card.training.recipe, UnetRecipe)
        looks = [] if is_unet else self._locate(exam)
        uncounted = []
        if self.card.counting and recognised(looks, self.calibration):
            uncounted = self._count(exam, *self._rough_line(looks[0]))
            if exam.count and not uncounted:
                looks = self._on_the_first_vertebra(looks, exam.count)
        seen = self._in_one_crop(film) if is_unet else self._closely(film, looks)
        crispness = [fmean(mask.crispness for mask in masks) for masks in seen.values()]
        confidence = fmean([look.score for look in looks] or crispness)
        outlines = _outlines(seen)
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
        drawn = {name: simplified(ring.clip(-0.5, corner)) for name, ring in outlines.items()}
        return Prediction(
            regions=named_outlines({name: ring for name, ring in drawn.items() if len(ring) > 2}),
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
        body = Measurement(title=spine.first, kind="length", of=(spine.first,))
        length = body.take(outlines, self.protocol.down(outlines))
        return not BODY[0] <= length / np.linalg.norm(count.discs[1] - count.discs[0]) <= BODY[1]

    def _in_one_crop(self, film: Film) -> Seen:
        view, grey = centre_crop(film, self.card.size)
        ((logits,),) = self._networks.first(grey[None, None].astype(np.float32))
        masks = [SeenMask.of(region, view, self.card.size) for region in logits]
        return {name: [mask] for name, mask in zip(self.protocol.regions, masks, strict=True)}

    def _closely(self, film: Film, looks: list[Sighting]) -> Seen:
        seen = {
            name: [look.masks[n] for look in looks] for n, name in enumerate(self.protocol.regions)
        }
        if magnifier := self._networks.magnifier:
            frame, small = looks[0].frame, self.card.small_regions
            middles = mean_points(looks)[self._anchors_of(small)]
            middles = magnifier.refine(film, middles, frame)
            glances = VERTEBRA_GLANCES if self.card.counting else GLANCES
            turns = [spaces.affine(glance, middles[0], middles[0]) for glance in glances]
            closer = [magnifier.masks(film, middles, frame @ turn) for turn in turns]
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
        protocol = self.protocol
        all_points = np.concatenate(list(outlines.values()))
        for measurement in protocol.measurements.values():
            points = measurement.rests_on(outlines, protocol.down(outlines))
            in_view = any(seen[name][0].shows(points) for name in measurement.of)
            if not in_view or at_the_edge(points, all_points, film.shape, EDGE):
                yield "outside_image"
                break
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
        """Whether the measurements differ too much between two or three sets of the looks."""
        measurements = self.protocol.measurements.items()
        lengths, sets = [], min(map(len, seen.values()))
        for first in range(sets):
            outlines = _outlines({name: masks[first::sets] for name, masks in seen.items()})
            if len(outlines) < len(seen):
                return True
            sizes = self.protocol.sizes(outlines)
            lengths.append([sizes[name] ** (1 / kind.dimension) for name, kind in measurements])
        return drifts(lengths, np.mean(lengths, axis=0), self.calibration)
