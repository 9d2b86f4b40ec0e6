"""Measure radiographs with a model folder."""

from functools import lru_cache, reduce
from pathlib import Path

from corvet.arrays import Pixels
from corvet.files import folder_digest
from corvet.images.film import Film
from corvet.measure.card import ModelCard, part_folders
from corvet.measure.measurer import Measurer
from corvet.measure.outliner import Outliner
from corvet.measure.pointer import Pointer
from corvet.measure.prediction import Prediction
from corvet.protocol.model import Protocol


class Model:
    """A model folder, opened: of landmarks, of regions, or of both. Safe in several threads.

    A core an image is fastest for many images. `threads` puts several on one.
    """

    def __init__(self, folder: Path, *, threads: int = 1) -> None:
        self._folder = folder.absolute()
        self.parts = [open_part(part, threads) for part in part_folders(folder)]
        self.protocol = reduce(Protocol.joined, (part.protocol for part in self.parts))
        self.synthetic = any(part.card.synthetic for part in self.parts)

    def __reduce__(self) -> tuple[object, ...]:
        """Another process opens the folder for itself, once."""
        return _opened, (self._folder, folder_digest(self._folder))

    def measure(self, pixels: Pixels, *, synthetic: bool = False) -> Prediction:
        film = Film(pixels)
        answers = (part.measure(film, synthetic=synthetic) for part in self.parts)
        return reduce(Prediction.joined, answers)


@lru_cache(maxsize=2)
def _opened(folder: Path, content: str) -> Model:
    return Model(folder)


def open_part(folder: Path, threads: int = 1) -> Measurer:
    card = ModelCard.load(folder)
    return (Pointer if card.protocol.landmarks else Outliner)(folder, card, threads)
