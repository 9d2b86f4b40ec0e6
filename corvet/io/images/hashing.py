"""A perceptual hash, which survives re-saving, resizing and a change of window."""

from base64 import b64encode

import cv2
import numpy as np

from corvet.domain.near_copies import FREQUENCIES, SIDE
from corvet.util.arrays import Floats, Pixels

WINDOW = np.outer(np.hanning(SIDE), np.hanning(SIDE))  # The border holds text and fittings.


def perceptual_hash(pixels: Pixels) -> str:
    """The signs of the middle frequencies of the greys' ranks."""
    waves = cv2.dct(grey_ranks(pixels) * WINDOW)[np.ix_(FREQUENCIES, FREQUENCIES)]
    return b64encode(np.packbits(waves > 0).tobytes()).decode()


def grey_ranks(pixels: Pixels) -> Floats:
    """A small picture of the greys' ranks about their mean, which no tone curve changes."""
    small = cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    ranks = np.searchsorted(np.sort(small, None), small)
    return np.asarray(ranks - ranks.mean())
