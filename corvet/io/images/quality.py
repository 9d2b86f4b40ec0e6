"""Check that an image is usable as a radiograph."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from corvet.errors import BadFileError
from corvet.util.arrays import Pixels

Flaw = Literal["small", "too_dark", "too_light", "flat"]
SMALL = 256  # pixels on the shorter side
MASK_TONES = 8
FEWEST_TONES = 24  # of 8 bits, between the 1st and the 99th percentile
CLIPPED = 0.5  # of the middle of the film
FLAWS: dict[Flaw, str] = {
    "small": f"under {SMALL} pixels a side",
    "too_dark": "mostly black in the middle",
    "too_light": "mostly white in the middle",
    "flat": "of very low contrast",
}


def check_content(path: Path, pixels: Pixels) -> None:
    sample = _sample(pixels)
    if len(np.unique(sample)) <= MASK_TONES and 1 < len(np.unique(pixels)) <= MASK_TONES:
        reason = "has so few tones that it is blank or a mask. Put a mask in masks/REGION/"
        raise BadFileError(path, reason, "blank")
    if np.ptp(np.percentile(sample, [1, 99])) == 0:
        raise BadFileError(path, "the image is blank. Export it again", "blank")


def flaws(pixels: Pixels) -> Iterator[Flaw]:
    """Yield the flaws that are only noted. The film is kept, and a reader can reject it."""
    if min(pixels.shape) < SMALL:
        yield "small"
    sample = _sample(pixels)
    middle = sample[tuple(slice(side // 4, -(side // 4)) for side in sample.shape)]
    # 12 bits in a 16-bit file reach 4095 at most.
    white = max(255, 2 ** int(sample.max()).bit_length() - 1)
    if np.mean(middle <= 0.02 * white) > CLIPPED:
        yield "too_dark"
    elif np.mean(middle >= 0.98 * white) > CLIPPED:
        yield "too_light"
    elif np.ptp(np.percentile(sample, [1, 99])) < FEWEST_TONES * white / 255:
        yield "flat"


def _sample(pixels: Pixels) -> Pixels:
    step = max(1, min(pixels.shape) // 100)
    return pixels[::step, ::step]
