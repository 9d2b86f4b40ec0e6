"""A perceptual hash, which survives re-saving, resizing and a change of window."""

from base64 import b64encode

import cv2
import numpy as np

from corvet.domain.near_copies import FREQUENCIES
from corvet.util.arrays import Pixels

SIDE = 128
WINDOW = np.outer(np.hanning(SIDE), np.hanning(SIDE))  # The border holds text and fittings.


def perceptual_hash(pixels: Pixels) -> str:
    """The signs of the middle frequencies of the greys' ranks, which no tone curve changes."""
    small = cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    ranks = np.searchsorted(np.sort(small, None), small)
    waves = cv2.dct((ranks - ranks.mean()) * WINDOW)[np.ix_(FREQUENCIES, FREQUENCIES)]
    return b64encode(np.packbits(waves > 0).tobytes()).decode()
