"""One dog's build, and the parts that bones and soft tissue must agree on.

Lengths are in vertebrae from the front of T4: x runs to the tail and y to the sternum.
"""

from dataclasses import dataclass

import numpy as np

from corvet.io.protocols.load import load_protocol
from corvet.synthetic.geometry import heading, spline
from corvet.synthetic.heart import Heart, shape_heart
from corvet.synthetic.spine import Vertebra, shape_spine
from corvet.util.arrays import Floats, Points

VHS_MEAN, VHS_SD = 10.2, 1.1
VHS_RANGE = (7.8, 13.0)

STERNUM = np.array([(-4.7, 3.9), (-3.1, 5.1), (-0.9, 6.3), (1.8, 7.2), (4.4, 7.7), (7.0, 8.0)])
STERNUM_THICKNESS = 0.5


@dataclass(frozen=True)
class Anatomy:
    spine: dict[int, Vertebra]
    heart: Heart
    sternum: Floats  # its midline, from manubrium to xiphoid
    cupula: float  # x of the most cranial point of the diaphragm
    shoulder: Floats
    elbow: Floats
    fat: float  # 0 is lean and 1 obese

    @property
    def landmarks(self) -> Points:
        return _landmarks(self.heart, self.spine)

    @property
    def discs(self) -> Points:
        return _discs(self.spine)

    @property
    def spine_line(self) -> Floats:
        return np.array([vertebra.front for vertebra in self.spine.values()])


def shape_anatomy(rng: np.random.Generator) -> Anatomy:
    spine = shape_spine(rng)
    barrel = rng.uniform(-1.7, 1.7)
    heart = _fit_heart(rng, spine, barrel)
    shoulder = np.array([rng.uniform(-6.2, -4.9), rng.uniform(0.9, 2.4)])
    return Anatomy(
        spine=spine,
        heart=heart,
        sternum=_sternum_under(heart, clearance=rng.uniform(0.08, 0.3) + 0.25 * max(-barrel, 0)),
        cupula=float(heart.outline[:, 0].max()) + rng.uniform(-0.15, 0.9),
        shoulder=shoulder,
        elbow=shoulder + heading(rng.uniform(88, 135)) * rng.uniform(6.5, 8),
        fat=rng.beta(1.6, 2.4),
    )


def _fit_heart(rng: np.random.Generator, spine: dict[int, Vertebra], barrel: float) -> Heart:
    vhs = _sample_vhs(rng)
    enlargement = (vhs - VHS_MEAN) / VHS_SD
    heart = shape_heart(rng, roundness=barrel, enlargement=enlargement)
    # A large heart lifts the trachea towards the spine.
    drop = 2.3 - 0.13 * enlargement - 0.1 * barrel + rng.uniform(-0.2, 0.2)
    carina = spine[5].front + np.array([rng.uniform(0.6, 1.45), drop])
    unscaled = load_protocol("vhs").measure(_landmarks(heart, spine))["vhs"]
    return heart.placed(scale=vhs / unscaled, carina=carina)


def _sample_vhs(rng: np.random.Generator) -> float:
    while True:
        # Cutting off the tails narrows the spread, so start a little wider.
        vhs = rng.normal(VHS_MEAN - 0.05, VHS_SD * 1.1)
        if VHS_RANGE[0] <= vhs <= VHS_RANGE[1]:
            return vhs


def _sternum_under(heart: Heart, *, clearance: float) -> Floats:
    """Deepen or flatten the chest until the heart rests just above its floor."""
    line = spline(STERNUM)
    x, y = heart.outline.T
    depth = ((y + clearance + STERNUM_THICKNESS / 2) / np.interp(x, *line.T)).max()
    return np.asarray(line * (1, depth))


def _landmarks(heart: Heart, spine: dict[int, Vertebra]) -> Points:
    return np.vstack([heart.landmarks, _discs(spine)[[0, -1]]])


def _discs(spine: dict[int, Vertebra]) -> Points:
    """The ventral end of each disc space from T3-T4 to T9-T10, where readers put their points."""
    backs = [spine[level].locate((1, spine[level].height / 2)) for level in range(3, 10)]
    fronts = [spine[level].locate((0, spine[level].height / 2)) for level in range(4, 11)]
    return np.asarray(np.mean([backs, fronts], axis=0))
