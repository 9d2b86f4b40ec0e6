"""Make a view look as if another clinic had taken it, since the labels come from only a few."""

import cv2
import numpy as np
from numpy.random import Generator

from corvet.util.arrays import Floats, Pixels, Points

BANDS = 5  # of detail, each twice as coarse as the last


def reprocess(random: Generator, view: Pixels) -> Pixels:
    """Boost fine detail against the broad shadows at random, as makers differ most in that."""
    if random.random() < 0.2:
        return view
    levels: list[np.ndarray] = [view.astype(np.float32)]
    for _ in range(BANDS):
        levels.append(cv2.pyrDown(levels[-1]))
    gains = np.exp(np.linspace(random.uniform(-1.4, 0.4), 0, BANDS) + random.normal(0, 0.2, BANDS))
    change = np.zeros_like(levels[-1])
    for n in reversed(range(BANDS)):
        # The new level is the coarser new one, plus `gain` times the detail between the old ones.
        gain, size = float(gains[n]), levels[n].shape[::-1]
        coarse = cv2.addWeighted(change, 1, levels[n + 1], 1 - gain, 0)
        change = cv2.addWeighted(cv2.pyrUp(coarse, dstsize=size), 1, levels[n], gain - 1, 0)
    grey = levels[0] + change
    # A narrow window burns the spine white, or the lungs black.
    low, high = np.percentile(grey[::8, ::8], [random.uniform(0, 8), 100 - random.uniform(0, 8)])
    gain = 255 / max(high - low, 30)
    return np.asarray(cv2.convertScaleAbs(np.maximum(grey - low, 0), alpha=gain))


def degrade(random: Generator, grey: Floats) -> Floats:
    """Sometimes shrink and compress a view, like a copy in a report or on a web page."""
    if random.random() < 0.7:
        return grey
    scale = random.uniform(0.45, 1)
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 95))]
    _, saved = cv2.imencode(".jpg", small.clip(0, 255).astype(np.uint8), quality)
    opened = np.asarray(cv2.imdecode(saved, cv2.IMREAD_GRAYSCALE))
    return cv2.resize(opened, grey.shape[::-1]).astype(np.float32)


def superimpose(random: Generator, grey: Floats, other: Pixels) -> None:
    """Add another view's shadows, which stand in for limbs, skin folds and bedding."""
    grey += np.float32(random.uniform(0.1, 0.35)) * (other - np.float32(other.mean()))


def collimate(random: Generator, grey: Floats, anatomy: Points) -> None:
    """Frame the anatomy tightly, and leave all of it in sight."""
    low, high = anatomy.min(axis=0), anatomy.max(axis=0)
    before, after = random.uniform(0.04, 0.4, (2, 2)) * (high - low).max()
    left, top = (low - before).clip(0).astype(int)
    right, bottom = (high + after).clip(0).astype(int) + 1
    shade = 255 if random.random() < 0.15 else 0
    grey[:top] = grey[bottom:] = grey[:, :left] = grey[:, right:] = shade
