"""Measure files. One that cannot be read costs only its own answer."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corvet.domain.breeds import breed_of
from corvet.errors import BadFileError, CorvetError
from corvet.inference.model import Model
from corvet.inference.prediction import Prediction
from corvet.io.annotations.mask_folders import is_mask
from corvet.io.images.sorting import SetAsideError, decode_if_wanted
from corvet.util.arrays import Pixels
from corvet.util.files import IMAGE_SUFFIXES, is_broken_link, is_dicom, walk


@dataclass(frozen=True, eq=False)
class Measured:
    file: Path
    prediction: Prediction
    reason: str  # why there is no number, or empty
    pixels: Pixels | None = None
    breed: str | None = None

    @property
    def was_decoded(self) -> bool:
        return {"unreadable", "set_aside"}.isdisjoint(self.prediction.flags)

    def answer(self) -> dict[str, Any]:
        return self.prediction.model_dump() | {"reason": self.reason}


def find_images(paths: Sequence[Path]) -> list[Path]:
    """Each file that is named, and the images in each folder, less any folders of masks."""

    def is_image(file: Path, folder: Path) -> bool:
        if file.suffix.lower() in IMAGE_SUFFIXES:
            return not is_mask(file.relative_to(folder).as_posix())
        return is_broken_link(file) or is_dicom(file)

    files = [file for path in paths for file in walk(path) if file == path or is_image(file, path)]
    if not files:
        raise CorvetError(
            f"There is no image ({', '.join(IMAGE_SUFFIXES)}) in {', '.join(map(str, paths))}. "
            "Check the path."
        )
    return list(dict.fromkeys(files))


def measure_file(
    model: Model, path: Path, *, ignore_tags: Container[str] = (), breed: str = ""
) -> Measured:
    try:
        image, tags = decode_if_wanted(path, model.protocol.wanted, ignore_tags)
    except BadFileError as error:
        flag = "set_aside" if isinstance(error, SetAsideError) else "unreadable"
        refusal = Prediction(flags=[flag], synthetic=model.synthetic, notice=model.notice)
        return Measured(path, refusal, error.reason)
    prediction = model.measure(image.pixels, synthetic=image.synthetic)
    known_breed = breed_of(breed) or (tags.traits.breed if tags else None)
    return Measured(path, prediction, prediction.reason, image.pixels, known_breed)
