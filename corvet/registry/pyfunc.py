"""The registered model's code: image bytes in, one JSON prediction an image out."""

import tempfile
from pathlib import Path

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from corvet.measure.batch import measure_file
from corvet.measure.model import Model
from corvet.measure.prediction import Prediction


class Measurer(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self._model = Model(Path(context.artifacts["release"]))

    def predict(self, model_input: list[bytes]) -> list[str]:  # type: ignore[override]
        return [self._measure(content).model_dump_json() for content in model_input]

    def _measure(self, content: bytes) -> Prediction:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder) / "image").write_bytes(content)
            return measure_file(self._model, path).prediction


set_model(Measurer())
