"""Where each vertebra lies. The unit is about one thoracic vertebra, from the front of T4."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from corvet.synthetic.geometry import heading, normal, spline
from corvet.util.arrays import Floats

# Levels count from T1 = 1, so C7 is 0 and the first lumbar vertebra is 14.
LEVELS = np.arange(-5, 20)
THORACIC = range(1, 14)
DISC = 0.13

# A vertebral body one unit long and high, with the middles of its ends at (0, 0) and (1, 0).
BODY = spline(
    [
        *[(0, 0), (0.015, -0.36), (0.07, -0.5), (0.5, -0.43), (0.95, -0.5), (1.005, -0.36)],
        *[(1, 0), (1.005, 0.38), (0.92, 0.52), (0.5, 0.35), (0.09, 0.5), (0.015, 0.36)],
    ],
    closed=True,
    steps=4,
)


@dataclass(frozen=True)
class Vertebra:
    level: int
    front: Floats  # the middle of the body's cranial end
    back: Floats
    height: float

    @property
    def body(self) -> Floats:
        return self.locate(BODY * (1, self.height))

    def locate(self, local: ArrayLike) -> Floats:
        """Place points given as (share of the body's length, distance ventral to its axis)."""
        axis = self.back - self.front
        return np.asarray(np.asarray(local) @ np.stack([axis, normal(axis)]) + self.front)


def shape_spine(rng: np.random.Generator) -> dict[int, Vertebra]:
    """The vertebrae by level, from the neck to the loin."""
    lengths = np.interp(LEVELS, [-3, 0, 1, 4, 9, 13, 16], [1.6, 1.12, 0.97, 0.98, 1.05, 1.3, 1.5])
    lengths *= rng.uniform(0.98, 1.02, len(LEVELS))
    heights = np.interp(LEVELS, [-1, 2, 10, 15], [0.74, 0.62, 0.6, 0.72]) * rng.uniform(0.9, 1.12)
    neck, withers, arch = rng.uniform(10, 36), rng.uniform(-6, 3), rng.uniform(-5, 5)
    slopes = [neck, neck, withers, -12, -13 - arch / 2, -6 + arch, 9 + 1.5 * arch]
    directions = heading(np.interp(LEVELS, [-5, -2, 1.5, 5, 9, 13, 18], slopes))
    steps = directions * lengths[:, None]
    fronts = steps.cumsum(axis=0) - steps
    fronts -= fronts[LEVELS == 4]
    backs = fronts + steps - directions * DISC
    return {
        int(level): Vertebra(int(level), front, back, float(height))
        for level, front, back, height in zip(LEVELS, fronts, backs, heights, strict=True)
    }
