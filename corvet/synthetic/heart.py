"""The cardiac silhouette, and the four landmarks that its outline determines."""

from dataclasses import dataclass

import numpy as np

from corvet.io.images.outlines import widest_span
from corvet.synthetic.geometry import rotation, spline
from corvet.util.arrays import Floats

# Clockwise from the carina. The first column runs towards the apex, in long axes; the second runs
# cranially, in short axes. Most of a dog's heart lies in front of its long axis.
SILHOUETTE = np.array(
    [
        (0.00, 0.00),
        (0.10, -0.20),
        (0.29, -0.37),
        (0.55, -0.34),
        (0.79, -0.25),
        (0.95, -0.125),
        (1.00, 0.01),
        (0.935, 0.19),
        (0.75, 0.46),
        (0.47, 0.63),
        (0.20, 0.60),
        (0.025, 0.43),
        (-0.035, 0.20),
    ]
)
LEFT_ATRIUM = 1
STEPS = 24  # corners of the outline from one knot to the next


@dataclass(frozen=True)
class Heart:
    outline: Floats
    landmarks: Floats  # carina, apex, short_cranial, short_caudal

    @property
    def carina(self) -> Floats:
        return np.asarray(self.landmarks[0])

    @property
    def left_atrium(self) -> Floats:
        return np.asarray(self.outline[round(1.4 * LEFT_ATRIUM * STEPS)])

    def placed(self, *, scale: float, carina: Floats) -> Heart:
        return Heart(
            (self.outline - self.carina) * scale + carina,
            (self.landmarks - self.carina) * scale + carina,
        )


def shape_heart(rng: np.random.Generator, *, roundness: float, enlargement: float) -> Heart:
    """A heart about one unit long. Both options are in standard deviations from a typical dog."""
    knots = SILHOUETTE.copy()
    knots[1:] += rng.normal(0, 0.011, knots[1:].shape)
    knots[LEFT_ATRIUM] += np.array([-0.025, -0.03]) * np.clip(enlargement, 0, 2)
    knots[:, 1] *= 0.79 + 0.035 * roundness + 0.015 * enlargement
    tilt = 68 - 3 * roundness + np.clip(rng.normal(0, 4), -9, 9)
    outline = spline(knots, closed=True, steps=STEPS) @ rotation(tilt)
    apex = outline[np.linalg.norm(outline, axis=1).argmax()]
    return Heart(outline, np.vstack([outline[0], apex, widest_span(outline, apex)]))
