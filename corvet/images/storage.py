"""Stored copies: lossless grey PNGs with none of the file's metadata, named by their pixels."""

import io
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from corvet.errors import BadFileError
from corvet.files import digest, write_atomically
from corvet.images.decode import SYNTHETIC_KEY, SYNTHETIC_VALUE, Radiograph, decode

MASK_TONES = 8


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
    if len(np.unique(pixels[::7, ::7])) <= MASK_TONES and len(np.unique(pixels)) <= MASK_TONES:
        raise BadFileError(path, "has so few tones that it seems a mask. Put it in masks/REGION/")
    height, width = pixels.shape
    # The letter keeps spreadsheets from reading an id such as 1234e567 as a number.
    image = "i" + digest(f"{width} {height}", pixels.tobytes())[:16]
    if not (target := folder / f"{image}.png").exists():
        write_atomically(target, encode_png(radiograph))
    return Stored(image, width, height, radiograph.synthetic)


def encode_png(radiograph: Radiograph) -> bytes:
    if not radiograph.synthetic:
        return cv2.imencode(".png", radiograph.pixels)[1].tobytes()
    # Slower, but the mark stays with the picture into whatever study it is copied.
    mark, file = PngInfo(), io.BytesIO()
    mark.add_text(SYNTHETIC_KEY, SYNTHETIC_VALUE)
    Image.fromarray(radiograph.pixels).save(file, "PNG", pnginfo=mark, compress_level=1)
    return file.getvalue()
