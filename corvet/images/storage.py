"""Stored copies: lossless grey PNGs with no metadata, named by their pixels."""

from pathlib import Path
from typing import NamedTuple

import cv2

from corvet.errors import BadFileError
from corvet.files import digest, write_atomically
from corvet.images.decode import decode


class Stored(NamedTuple):
    image: str
    width: int
    height: int
    synthetic: bool


def store_image(path: Path, folder: Path) -> Stored:
    radiograph = decode(path)
    pixels = radiograph.pixels
    if pixels.min() == pixels.max():
        raise BadFileError(path, "the image is blank. Export it again")
    height, width = pixels.shape
    # The letter keeps spreadsheets from reading an id such as 1234e567 as a number.
    image = "i" + digest(f"{width} {height}", pixels.tobytes())[:16]
    if not (target := folder / f"{image}.png").exists():
        write_atomically(target, cv2.imencode(".png", pixels)[1].tobytes())
    return Stored(image, width, height, radiograph.synthetic)
