"""One film's answer as a page."""

from corvet.inference.batch import Measured
from corvet.inference.model import Model
from corvet.inference.wording import references, statements
from corvet.reports.pages import page, render


def film_page(measured: Measured, model: Model, jpeg: bytes | None, *, title: str, by: str) -> str:
    """`by` names the model."""
    prediction = measured.prediction
    body = render(
        __file__,
        statements=statements(measured, model),
        references=list(references(measured, model)),
        jpeg=jpeg,
        by=by,
        synthetic=prediction.synthetic,
        notice=prediction.notice,
        counted=bool(prediction.buchanan),
        interval=bool(prediction.intervals),
    )
    return page(body, title=title, synthetic=prediction.synthetic)
