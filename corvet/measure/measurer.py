"""What the model of landmarks and the model of regions share."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np

from corvet.images.film import Film
from corvet.measure.calibration import CALIBRATION_FILE, Calibration, EchoCutoff
from corvet.measure.card import NETWORK_FILE, ZOOM_FILE, ModelCard
from corvet.measure.locate import Locator, Sighting
from corvet.measure.prediction import Prediction
from corvet.measure.runtime import open_network
from corvet.measure.zoom import Magnifier
from corvet.protocol.model import ClinicalCutoff


class Measurer(ABC):
    def __init__(self, folder: Path, card: ModelCard, threads: int) -> None:
        self.card, self.protocol = card, card.protocol
        self.calibration = Calibration.load(folder / CALIBRATION_FILE)
        self._network = open_network(folder / NETWORK_FILE, threads)
        self._locator = Locator(self._network, np.array(card.template), card.training.recipe)
        self._magnifier = card.zoom and Magnifier(
            open_network(folder / ZOOM_FILE, threads), card.zoom
        )

    def measure(self, film: Film, *, synthetic: bool = False) -> Prediction:
        found, calibration = self._examine(film), self.calibration
        intervals, reached = {}, {}
        for name, value in found.indices.items():
            cutoffs: list[ClinicalCutoff | EchoCutoff] = [*calibration.cutoffs.get(name, [])]
            # A model that validation has not checked gets no interval, and no clinical cutoff.
            if bound := calibration.intervals.get(name):
                intervals[name] = (value - bound.half_width, value + bound.half_width)
                cutoffs += self.protocol.indices[name].clinical_cutoffs
            if cutoffs:
                reached[name] = {one.name: bool(one.reached(value)) for one in cutoffs}
        update = {"intervals": intervals, "cutoffs_reached": reached}
        return found.model_copy(update=update | {"synthetic": synthetic or self.card.synthetic})

    @abstractmethod
    def _examine(self, film: Film) -> Prediction:
        """All but what calibration adds."""

    def _locate(self, film: Film) -> list[Sighting]:
        return self._locator.locate(film, needed=self.calibration.min_confidence)
