"""Measure files. One that cannot be read costs only its own answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from corvet.arrays import Pixels
from corvet.errors import BadFileError, CorvetError
from corvet.files import IMAGE_SUFFIXES, walk
from corvet.images.decode import decode
from corvet.labels.formats.mask_folders import is_mask
from corvet.measure.model import Model
from corvet.measure.prediction import Prediction


@dataclass(frozen=True, eq=False)
class Measured:
    file: Path
    prediction: Prediction
    reason: str  # why there is no number, or empty
    pixels: Pixels | None = None  # None where the file cannot be read


def find_images(paths: Sequence[Path]) -> list[Path]:
    """Each file that is named, and the images in each folder, less any folders of masks."""
    files = [
        file
        for path in paths
        for file in walk(path)
        if file == path
        or (
            file.suffix.lower() in IMAGE_SUFFIXES and not is_mask(file.relative_to(path).as_posix())
        )
    ]
    if not files:
        raise CorvetError(
            f"There is no image ({', '.join(IMAGE_SUFFIXES)}) in {', '.join(map(str, paths))}. "
            "Check the path."
        )
    return list(dict.fromkeys(files))


def measure_file(model: Model, path: Path) -> Measured:
    try:
        radiograph = decode(path)
    except BadFileError as error:
        unreadable = Prediction(flags=["unreadable"], synthetic=model.synthetic)
        return Measured(path, unreadable, error.reason)
    prediction = model.measure(radiograph.pixels, synthetic=radiograph.synthetic)
    return Measured(path, prediction, prediction.reason, radiograph.pixels)
