"""Copies of deep films for labelling tools, which show a 16-bit PNG as nearly black or not at all.

A copy shows 256 greys, and carries the stored film in chunks that viewers ignore. Added to a
study, it is therefore the same film, and not a near duplicate.
"""

import io
import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from corvet.util.arrays import Pixels

CHUNK = b"coRV"  # By PNG's rules for these letter cases, an editor must drop it.
CHUNK_BYTES = 1_000_000  # libpng balks at chunks of 8 MB.


def copy_for_viewing(source: Path, target: Path) -> None:
    with Image.open(source) as film:
        if film.mode == "L":
            shutil.copyfile(source, target)
            return
        chunks, content = PngInfo(), source.read_bytes()
        for key, text in film.info.items():  # the mark of a synthetic film
            chunks.add_text(str(key), str(text))
        for start in range(0, len(content), CHUNK_BYTES):
            chunks.add(CHUNK, content[start : start + CHUNK_BYTES])
        _shown(film).save(target, pnginfo=chunks, compress_level=1)


def preview(source: Path) -> bytes | None:
    """Give a deep film as a JPEG. A film of 8 bits needs none."""
    with Image.open(source) as film:
        if film.mode == "L":
            return None
        _shown(film).save(file := io.BytesIO(), "JPEG", quality=92)
    return file.getvalue()


def carried(image: Image.Image) -> Pixels | None:
    """Give the deep film that a copy carries, unless the copy has been edited since."""
    parts = [chunk[1] for chunk in getattr(image, "private_chunks", []) if chunk[0] == CHUNK]
    if not parts:
        return None
    with Image.open(io.BytesIO(b"".join(parts)), formats=["PNG"]) as film:
        if film.size == image.size and _shown(film).tobytes() == image.tobytes():
            return np.asarray(film).astype(np.uint16)
    return None


def _shown(film: Image.Image) -> Image.Image:
    """Spread the film's own range over 256 greys."""
    pixels = np.asarray(film)
    low, high = int(pixels.min()), int(pixels.max())
    levels = (np.arange(high + 1) - low) * 255 // max(high - low, 1)
    return Image.fromarray(levels.clip(0).astype(np.uint8)[pixels])
