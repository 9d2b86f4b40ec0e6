"""Measure files. One that cannot be read costs only its own answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from corvet.arrays import Pixels
from corvet.errors import BadFileError, CorvetError
from corvet.files import IMAGE_SUFFIXES, walk
from corvet.images.decode import decode
from corvet.measure.model import FLAGS, Model, Prediction


@dataclass(frozen=True, eq=False)
class Measured:
    file: Path
    prediction: Prediction
    reason: str  # why there is no number, or empty
    pixels: Pixels | None = None  # None where the file cannot be read


def find_images(paths: Iterable[Path]) -> list[Path]:
    """Each file that is named, and the images in each folder."""
    files = []
    for path in paths:
        found = [one for one in walk(path) if one == path or one.suffix.lower() in IMAGE_SUFFIXES]
        if not found:
            raise CorvetError(
                f"{path} holds no image ({', '.join(IMAGE_SUFFIXES)}). Check the path."
            )
        files += found
    return list(dict.fromkeys(files))


def measure_file(model: Model, path: Path) -> Measured:
    try:
        radiograph = decode(path)
    except BadFileError as error:
        unreadable = Prediction(flags=["unreadable"], synthetic=model.card.synthetic)
        return Measured(path, unreadable, error.reason)
    prediction = model.measure(radiograph.pixels, synthetic=radiograph.synthetic)
    reason = "; ".join(FLAGS[flag] for flag in prediction.flags)
    return Measured(path, prediction, reason, radiograph.pixels)
