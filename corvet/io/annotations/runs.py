"""Decode masks that are stored as alternating run lengths of background and region."""

from collections.abc import Sequence

import numpy as np

from corvet.io.annotations.masks import one_outline
from corvet.io.annotations.sheets import Shape
from corvet.io.images.limits import MAX_PIXELS
from corvet.io.images.outlines import Mask


def check_size(height: int, width: int) -> None:
    if min(height, width) < 1 or height * width > MAX_PIXELS:
        raise ValueError(f"a mask must have 1 to {MAX_PIXELS:,} pixels. Export it again")


def unrolled(runs: Sequence[int], height: int, width: int) -> Mask:
    """Decode runs that go along the rows."""
    check_size(height, width)
    if sum(runs) != height * width or min(runs) < 0:
        raise ValueError("a mask's runs do not fill it. Export it again")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)


def outlined(label: str, mask: Mask, corner: tuple[int, int] = (0, 0)) -> Shape:
    return Shape(label, "polygon", one_outline(np.ascontiguousarray(mask), label) + corner)
