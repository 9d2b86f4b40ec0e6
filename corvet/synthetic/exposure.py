"""From attenuation to the grey values that a radiography console would show."""

import cv2
import numpy as np
from numpy.typing import NDArray

from corvet.synthetic.canvas import Canvas, Layer

STAMP = "SYNTHETIC"


def expose(attenuation: Layer, film: Canvas, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Add the detector's blur and noise and the console's processing, then stamp the film."""
    signal: Layer = cv2.GaussianBlur(attenuation, (5, 5), rng.uniform(0.55, 0.95))
    # Consoles lift local contrast, so that lung and spine can be read in one window.
    signal += rng.uniform(0.15, 0.6) * (signal - film.blur(signal, 0.4))
    # Fewer photons get through thick parts, which are therefore noisier.
    signal += _grain(film, rng) * (signal + 0.3) * rng.uniform(0.01, 0.026)
    levels = np.clip(signal * 200, 0, 255).astype(np.uint8)
    pixels = np.asarray(cv2.LUT(levels, _tone_curve(rng)), dtype=np.uint8)
    _stamp(pixels, rng)
    return pixels


def _grain(film: Canvas, rng: np.random.Generator) -> Layer:
    """Noise of unit spread. Smoothed uniform noise is nearly Gaussian, and far quicker to draw."""
    white = rng.random((film.height, film.width), dtype=np.float32) - 0.5
    return np.asarray(cv2.GaussianBlur(white, (3, 3), 0.5) * 5.4)


def _tone_curve(rng: np.random.Generator) -> NDArray[np.uint8]:
    """Make a nearly straight curve, with a shoulder that keeps dense bone from clipping."""
    exposed = (np.linspace(0, 1.275, 256) * rng.uniform(0.88, 1.14)) ** rng.uniform(0.9, 1.35)
    black = rng.uniform(2, 22)
    grey: NDArray[np.float64] = black + (255 - black) * exposed / (1 + exposed**6) ** (1 / 6)
    return grey.astype(np.uint8)


def _stamp(pixels: NDArray[np.uint8], rng: np.random.Generator) -> None:
    """Write on a black tab, which can be read whatever lies in that corner."""
    height, width = pixels.shape
    font, size = cv2.FONT_HERSHEY_SIMPLEX, width / 1700
    (text_width, text_height), _ = cv2.getTextSize(STAMP, font, size, 1)
    left = 6 if rng.random() < 0.5 else width - text_width - 6
    base = height - 7
    pixels[base - text_height - 2 : base + 4, left - 3 : left + text_width + 3] = 0
    cv2.putText(pixels, STAMP, (left, base), font, size, 255, 1, cv2.LINE_AA)
