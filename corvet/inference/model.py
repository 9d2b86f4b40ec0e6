"""Measure radiographs with a model folder."""

from functools import lru_cache, reduce
from pathlib import Path

from corvet.domain.protocol import Protocol
from corvet.inference.card import part_folders
from corvet.inference.measurer import Measurer
from corvet.inference.networks import Examination, Networks
from corvet.inference.outliner import Outliner
from corvet.inference.pointer import Pointer
from corvet.inference.prediction import Prediction
from corvet.io.images.film import Film
from corvet.util.arrays import Pixels
from corvet.util.files import folder_digest


class Model:
    """A model folder, opened: of landmarks, of regions, or of both. Safe in several threads.

    For many images, one core for each is fastest. `threads` gives each image several cores.
    """

    def __init__(self, folder: Path, *, threads: int = 1) -> None:
        self._folder = folder.absolute()
        self.parts = [part for path in part_folders(folder) for part in open_parts(path, threads)]
        self.protocol = reduce(Protocol.joined, (part.protocol for part in self.parts))
        self.notice = self.parts[0].card.notice
        self.synthetic = any(part.card.synthetic for part in self.parts)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle only the folder's name, so that another process opens it for itself, once."""
        return _opened, (self._folder, folder_digest(self._folder))

    def measure(self, pixels: Pixels, *, synthetic: bool = False) -> Prediction:
        exam = Examination(Film(pixels))
        answers = (part.measure(exam, synthetic=synthetic) for part in self.parts)
        return reduce(Prediction.joined, answers)


@lru_cache(maxsize=2)
def _opened(folder: Path, content: str) -> Model:
    return Model(folder)


def open_parts(folder: Path, threads: int = 1) -> list[Measurer]:
    """Open a measurer for each kind of label that the folder's own networks have learnt."""
    networks = Networks(folder, threads)
    kinds = networks.card.protocol.kinds
    return [part(networks) for part in (Pointer, Outliner) if part.kind in kinds]
