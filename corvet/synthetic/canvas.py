"""Frame a dog on a film, and turn outlines in vertebrae into layers of pixels."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from corvet.synthetic.anatomy import Anatomy
from corvet.synthetic.geometry import rotation
from corvet.util.arrays import Floats

# Rows by columns of float32, in which 1 is about the attenuation of a dog's whole width.
type Layer = NDArray[Any]

SIDES = (450, 900)
SUBPIXEL_BITS = 4
SUPERSAMPLING = 4


@dataclass(frozen=True)
class Canvas:
    width: int
    height: int
    degrees: float
    scale: float  # pixels a vertebra
    corner: Floats  # the film's outer top left corner, in vertebrae, after turning

    def project(self, points: Floats) -> Floats:
        """Convert vertebrae to pixels, with the centre of the top left pixel at (0, 0)."""
        return np.asarray((points @ rotation(self.degrees) - self.corner) * self.scale - 0.5)

    def halved(self) -> Canvas:
        return Canvas(self.width // 2, self.height // 2, self.degrees, self.scale / 2, self.corner)

    def fill(self, outlines: Iterable[Floats], *, blur: float = 0) -> Layer:
        """1 inside any of the outlines and 0 elsewhere. `blur` is in vertebrae."""
        canvas = np.zeros((self.height, self.width), np.uint8)
        for outline in outlines:
            corners = _fixed_point(self.project(outline))
            cv2.fillPoly(canvas, [corners], 255, cv2.LINE_AA, SUBPIXEL_BITS)
        return self.blur(_to_layer(canvas), blur)

    def fill_exactly(self, outlines: Iterable[Floats]) -> Layer:
        """Fill parts that are measured. OpenCV's own edges lie half a pixel too far out."""
        canvas = np.zeros((self.height, self.width), np.uint8)
        for outline in map(self.project, outlines):
            left, top = np.maximum(outline.min(axis=0).astype(int) - 1, 0)
            right, bottom = np.maximum(outline.max(axis=0).astype(int) + 2, 0)
            window = canvas[top:bottom, left:right]
            if window.size:
                window |= _coverage(outline - (left, top), *window.shape)
        return _to_layer(canvas)

    def stroke(self, strokes: Iterable[tuple[Floats, float, float]]) -> Layer:
        """Draw each (array of paths, width in vertebrae, opacity) over the ones before it."""
        canvas = np.zeros((self.height, self.width), np.uint8)
        for paths, width, opacity in strokes:
            lines = list(_fixed_point(self.project(paths)))
            thickness = max(1, round(width * self.scale))
            cv2.polylines(canvas, lines, False, 255 * opacity, thickness, cv2.LINE_8, SUBPIXEL_BITS)
        return _to_layer(canvas)

    def blur(self, layer: Layer, vertebrae: float) -> Layer:
        sigma = vertebrae * self.scale
        if sigma > 3:
            # Two box filters pass for a Gaussian, at a cost that does not grow with its width.
            box = (int(sigma * 1.22) * 2 + 1,) * 2
            return cv2.blur(cv2.blur(layer, box), box)
        return cv2.GaussianBlur(layer, (int(sigma * 2 + 1) * 2 + 1,) * 2, sigma) if sigma else layer

    def mottle(self, rng: np.random.Generator, grain: float) -> Layer:
        """Smooth noise of about unit spread, in blobs `grain` vertebrae across."""
        cells = [int(side / (grain * self.scale)) + 2 for side in (self.height, self.width)]
        return self.resample(rng.standard_normal(cells, dtype=np.float32))

    def resample(self, layer: Layer) -> Layer:
        return cv2.resize(layer, (self.width, self.height), interpolation=cv2.INTER_CUBIC)


def frame_film(anatomy: Anatomy, rng: np.random.Generator) -> Canvas:
    """A view that holds T1, the heart and all six landmarks, with a margin round them."""
    degrees = rng.uniform(-12, 12)
    needed = np.vstack([anatomy.spine[1].body, anatomy.heart.outline, anatomy.landmarks])
    needed = needed @ rotation(degrees)
    looseness = 0.6 * rng.random() + 0.4 * rng.random(4)
    margins = np.array([0.8, 1.6, 1.4, 0.9]) + np.array([3.6, 4.0, 6.0, 3.0]) * looseness
    corner = needed.min(axis=0) - margins[:2]
    extent = needed.max(axis=0) + margins[2:] - corner
    scale = rng.uniform(SIDES[0] / extent.min(), SIDES[1] / extent.max())
    # Even sides let the half-size film cover exactly the same view.
    width, height = (2 * round(side / 2) for side in extent * scale)
    return Canvas(width, height, degrees, scale, corner)


def _coverage(outline: Floats, height: int, width: int) -> NDArray[Any]:
    fine = np.zeros((height * SUPERSAMPLING, width * SUPERSAMPLING), np.uint8)
    corners = _fixed_point((outline + 0.5) * SUPERSAMPLING - 0.5)
    cv2.fillPoly(fine, [corners], 255, cv2.LINE_8, SUBPIXEL_BITS)
    return cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)


def _fixed_point(pixels: Floats) -> NDArray[np.int32]:
    return np.asarray(np.rint(pixels * 2**SUBPIXEL_BITS), dtype=np.int32)


def _to_layer(canvas: NDArray[np.uint8]) -> Layer:
    layer = canvas.astype(np.float32)
    layer *= 1 / 255
    return layer
