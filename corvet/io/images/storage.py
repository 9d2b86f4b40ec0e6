"""Stored copies: lossless grey PNGs with none of the file's metadata, named by their pixels."""

import io
from dataclasses import replace
from pathlib import Path

import cv2
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from corvet.domain.traits import Tags
from corvet.io.images.burnt_text import blanked
from corvet.io.images.decode import SYNTHETIC_KEY, SYNTHETIC_VALUE, DecodedImage, Screen, decode
from corvet.io.images.hashing import perceptual_hash
from corvet.io.images.quality import Flaw, check_content, flaws
from corvet.util.arrays import Pixels
from corvet.util.documents import Document
from corvet.util.files import digest, write_atomically


class Stored(Document):
    image: str
    width: int
    height: int
    synthetic: bool
    imprint: str
    flaws: tuple[Flaw, ...]
    blanked: int | None  # lines of text
    tags: Tags | None


def store_image(
    path: Path, folder: Path, *, blank_text: bool = True, screen: Screen | None = None
) -> Stored:
    radiograph = decode(path, screen=screen)
    check_content(path, pixels := radiograph.pixels)
    image, lines = _id(pixels), 0
    # A film that Corvet drew has no text, and one that it stored has none left.
    if blank_text and not (radiograph.synthetic or (folder / f"{image}.png").exists()):
        pixels, lines = blanked(pixels)
        image = _id(pixels) if lines else image
    if not (target := folder / f"{image}.png").exists():
        write_atomically(target, encode_png(replace(radiograph, pixels=pixels)))
    return Stored(
        image=image,
        width=pixels.shape[1],
        height=pixels.shape[0],
        synthetic=radiograph.synthetic,
        imprint=perceptual_hash(pixels),
        flaws=tuple(flaws(pixels)),
        blanked=lines if blank_text else None,
        tags=radiograph.tags,
    )


def _id(pixels: Pixels) -> str:
    # The letter keeps spreadsheets from reading an id such as 1234e567 as a number.
    return "i" + digest(f"{pixels.shape[1]} {pixels.shape[0]}", pixels.tobytes())[:16]


def encode_png(radiograph: DecodedImage) -> bytes:
    if not radiograph.synthetic:
        return cv2.imencode(".png", radiograph.pixels)[1].tobytes()
    # Slower, but the mark stays with the picture into whatever study it is copied.
    mark, file = PngInfo(), io.BytesIO()
    mark.add_text(SYNTHETIC_KEY, SYNTHETIC_VALUE)
    Image.fromarray(radiograph.pixels).save(file, "PNG", pnginfo=mark, compress_level=1)
    return file.getvalue()
