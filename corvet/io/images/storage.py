"""Stored copies: lossless grey PNGs with none of the file's metadata, named by their pixels."""

import io
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import cv2
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from pydantic import ConfigDict, Field

from corvet.io.images.burnt_text import blanked
from corvet.io.images.decode import SYNTHETIC_KEY, SYNTHETIC_VALUE, DecodedImage
from corvet.io.images.hashing import perceptual_hash
from corvet.io.images.quality import Flaw, check_content, flaws
from corvet.util.arrays import Pixels
from corvet.util.documents import Document
from corvet.util.files import digest, write_atomically

# Raise this when a change to decoding, blanking or the reading of tags should reach the films that
# studies already hold. Each is then made again from its source file.
STORAGE_VERSION = 2


class StoredImage(Document):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    image: str  # its id, which is the hash of its pixels as they were first stored
    width: int
    height: int
    synthetic: bool
    perceptual_hash: str = Field(alias="imprint")
    flaws: tuple[Flaw, ...]
    blanked: int | None  # lines of text; None where it was not searched
    pixel_spacing_mm: float | None = None
    storage_version: int = 1
    redone: str = ""  # the hash of its pixels, where they have since been made again and differ


def store_image(
    path: Path,
    decoded: DecodedImage,
    folder: Path,
    *,
    blank_text: bool = True,
    ids: Mapping[str, str] | None = None,
) -> StoredImage:
    """Store the picture that `path` decoded to. `ids` gives each redone film's id by its hash."""
    ids = ids or {}
    content = _id(decoded.pixels)
    # A copy of a stored picture is that film, and is not searched again.
    is_stored = (folder / f"{ids.get(content, content)}.png").exists()
    decoded, stored = prepare_image(path, decoded, blank_text=blank_text and not is_stored)
    stored = with_id(stored, ids.get(stored.image, stored.image))
    if is_stored and blank_text:
        stored = stored.model_copy(update={"blanked": 0})
    if not (target := folder / f"{stored.image}.png").exists():
        write_atomically(target, encode_png(decoded))
    return stored


def prepare_image(
    path: Path, decoded: DecodedImage, *, blank_text: bool
) -> tuple[DecodedImage, StoredImage]:
    """Blank a picture's text and describe it, without writing anything."""
    check_content(path, pixels := decoded.pixels)
    lines = 0 if decoded.synthetic else None  # A film that Corvet drew has no text.
    if blank_text and lines is None:
        pixels, lines = blanked(pixels)
    return replace(decoded, pixels=pixels), StoredImage(
        image=_id(pixels),
        width=pixels.shape[1],
        height=pixels.shape[0],
        synthetic=decoded.synthetic,
        imprint=perceptual_hash(pixels),
        flaws=tuple(flaws(pixels)),
        blanked=lines,
        pixel_spacing_mm=decoded.pixel_spacing_mm,
        storage_version=STORAGE_VERSION,
    )


def with_id(stored: StoredImage, image: str) -> StoredImage:
    if image == stored.image:
        return stored
    return stored.model_copy(update={"image": image, "redone": stored.image})


def _id(pixels: Pixels) -> str:
    # The letter keeps spreadsheets from reading an id such as 1234e567 as a number.
    return "i" + digest(f"{pixels.shape[1]} {pixels.shape[0]}", pixels.tobytes())[:16]


def encode_png(decoded: DecodedImage) -> bytes:
    if not decoded.synthetic:
        return cv2.imencode(".png", decoded.pixels)[1].tobytes()
    # Slower, but the mark stays with the picture into whatever study it is copied.
    mark, file = PngInfo(), io.BytesIO()
    mark.add_text(SYNTHETIC_KEY, SYNTHETIC_VALUE)
    Image.fromarray(decoded.pixels).save(file, "PNG", pnginfo=mark, compress_level=1)
    return file.getvalue()
