"""calibration.json: what evaluation fitted on validation patients, for prediction to apply."""

from corvet.documents import Document, Record

CALIBRATION_FILE = "calibration.json"


class ErrorInterval(Document):
    """The experts' value should lie within `half_width` of the model's, in `level` of cases."""

    level: float
    half_width: float
    patients: int


class Calibration(Record):
    intervals: dict[str, ErrorInterval] = {}
