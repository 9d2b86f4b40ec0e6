"""The starter: the model that comes with Corvet. Finding it needs no ONNX Runtime."""

from functools import cache
from pathlib import Path

from corvet.errors import BadFileError
from corvet.inference.card import ModelCard

STARTER = "starter"  # what users call it
STARTER_FOLDER = Path(__file__).with_name("starter_model")


@cache
def load_starter(folder: Path) -> ModelCard:
    card = ModelCard.load(folder)
    if not card.notice:
        raise BadFileError(folder, "a model, but not a starter. Make `starter` in params.yaml null")
    return card
