"""The registered model's code: image bytes in, one JSON prediction an image out."""

import json
import tempfile
from pathlib import Path

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from corvet.inference.batch import Measured, measure_file
from corvet.inference.model import Model


class Measurer(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self._model = Model(Path(context.artifacts["release"]))

    def predict(self, model_input: list[bytes]) -> list[str]:  # type: ignore[override]
        return [json.dumps(self._measure(content).answer()) for content in model_input]

    def _measure(self, content: bytes) -> Measured:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "image"
            path.write_bytes(content)
            return measure_file(self._model, path)


set_model(Measurer())
