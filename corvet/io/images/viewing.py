"""Copies of films for other tools, which show a 12-bit film in a 16-bit file as nearly black."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from corvet.io.images.decode import STRETCH_KEY, SYNTHETIC_KEY, SYNTHETIC_VALUE, decode


def copy_for_viewing(source: Path, target: Path) -> None:
    """Spread a deep film over all 16 bits, with a mark by which `decode` undoes that exactly.

    A copy that is added to a study is therefore the same film, and not a near duplicate.
    """
    with Image.open(source) as image:
        is_deep = image.mode.startswith("I")
    if not is_deep:
        shutil.copyfile(source, target)
        return
    film = decode(source)
    low, high = int(film.pixels.min()), int(film.pixels.max())
    factor = np.iinfo(np.uint16).max // max(high - low, 1)
    marks = PngInfo()
    marks.add_text(STRETCH_KEY, f"{low} {factor}")
    if film.synthetic:
        marks.add_text(SYNTHETIC_KEY, SYNTHETIC_VALUE)
    Image.fromarray((film.pixels - low) * factor).save(target, pnginfo=marks, compress_level=1)
