"""calibration.json: what evaluation fitted on held-out patients, for prediction to apply."""

import numpy as np

from corvet.domain.protocol import Threshold
from corvet.stats.cutoffs import Rule
from corvet.util.documents import Document, Record

CALIBRATION_FILE = "calibration.json"
MIN_CONFIDENCE = 0.5


class ErrorInterval(Document):
    """The readers' value should lie within `half_width` of the model's, in `level` of cases."""

    level: float
    half_width: float
    patients: int


class EchoCutoff(Threshold):
    endpoint: str
    rule: Rule
    patients: int  # how many it was fitted on

    @property
    def name(self) -> str:
        return f"{self.endpoint}_{self.rule}"


class Calibration(Record):
    validated: bool = False
    min_confidence: float = MIN_CONFIDENCE  # the least mean confidence that gets a number
    intervals: dict[str, ErrorInterval] = {}
    cutoffs: dict[str, list[EchoCutoff]] = {}


def confidence_floor(validation: list[float]) -> float:
    """Set the floor well under the usual confidence, since intervals fail on unusual films."""
    if not validation:
        return MIN_CONFIDENCE
    return max(MIN_CONFIDENCE, round(0.85 * float(np.percentile(validation, 10)), 3))
