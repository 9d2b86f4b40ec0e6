"""What the model of landmarks and the model of regions share."""

from abc import ABC, abstractmethod

import numpy as np

from corvet.domain.protocol import ClinicalCutoff, Kind
from corvet.inference.calibration import CALIBRATION_FILE, Calibration, EchoCutoff
from corvet.inference.locate import Sighting
from corvet.inference.networks import Examination, Networks
from corvet.inference.prediction import Prediction
from corvet.io.images import spaces
from corvet.util.arrays import Floats, Points


class Measurer(ABC):
    kind: Kind

    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self.card = networks.card
        self.protocol = self.card.protocol.only(self.kind)
        self.calibration = Calibration.load(networks.folder / CALIBRATION_FILE)

    def measure(self, exam: Examination, *, synthetic: bool = False) -> Prediction:
        prediction = self._examine(exam)
        calibration = self.calibration
        intervals, reached = {}, {}
        for name, value in prediction.indices.items():
            cutoffs: list[ClinicalCutoff | EchoCutoff] = [*calibration.cutoffs.get(name, [])]
            # A model that validation has not checked gets no interval, and no clinical cutoff.
            if bound := calibration.intervals.get(name):
                intervals[name] = (value - bound.half_width, value + bound.half_width)
                cutoffs += self.protocol.indices[name].clinical_cutoffs
            if cutoffs:
                reached[name] = {cutoff.name: bool(cutoff.reached(value)) for cutoff in cutoffs}
        update = {"intervals": intervals, "cutoffs_reached": reached, "notice": self.card.notice}
        return prediction.model_copy(
            update=update | {"synthetic": synthetic or self.card.synthetic}
        )

    @abstractmethod
    def _examine(self, exam: Examination) -> Prediction:
        """Predict everything except the intervals and cutoffs, which calibration adds."""

    def _locate(self, exam: Examination) -> list[Sighting]:
        networks, needed = self._networks, self.calibration.min_confidence
        if networks not in exam.looks:
            exam.looks[networks] = networks.locator.locate(exam.film, needed=needed)
        return exam.looks[networks]

    def _count(self, exam: Examination, ends: Points, below: Floats) -> list[str]:
        """Count the vertebrae, unless another part has, and return the flags against the count."""
        if exam.count is None:
            finder = self._networks.disc_finder
            exam.count = finder.count(exam.film, ends, below)
            look, needed = self._locate(exam)[0], self.calibration.min_confidence
            for other in self._networks.locator.others(exam.film, look, needed=needed):
                # Other anatomy can pass for a chest, but has no vertebrae to count.
                if finder.count(exam.film, *self._rough_line(other)).clear:
                    return ["several_patients"]
        return [] if exam.count.clear else ["not_counted"]

    def _rough_line(self, look: Sighting) -> tuple[Points, Floats]:
        """Return where the spine usually lies in this look's frame, and a point in the chest."""
        assert self.card.counting
        ends = spaces.apply(np.linalg.inv(look.frame), np.array(self.card.counting.line))
        return ends, look.points.mean(axis=0)
