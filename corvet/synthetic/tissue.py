"""Soft tissue: the body wall, the limbs and the abdomen, less the air inside them."""

import numpy as np

from corvet.synthetic.anatomy import Anatomy
from corvet.synthetic.canvas import Canvas, Layer
from corvet.synthetic.geometry import ellipse, height_at, ribbon, rotation, spline
from corvet.synthetic.lungs import draw_airway, draw_lung_air, draw_vessels
from corvet.util.arrays import Floats

SCAPULAR_BLADE = spline(
    [(0.6, -0.6), (3.3, -1.6), (5.8, -1.4), (6.4, 0), (5.9, 1.6), (0.6, 0.6)], closed=True
)


def draw_tissue(anatomy: Anatomy, film: Canvas, rng: np.random.Generator) -> Layer:
    """The attenuation of all but the bones."""
    # Soft edges hold no fine detail, so a quarter of the pixels will do.
    coarse = film.halved()
    air = draw_lung_air(anatomy, coarse, rng)
    tissue = _trunk(anatomy, coarse, rng) + _forequarters(anatomy, coarse)
    tissue += _abdomen(anatomy, coarse, rng) * (1 - air)
    tissue -= air * (0.52 - 0.08 * anatomy.fat) * (1 + 0.022 * coarse.mottle(rng, 0.12))
    tissue -= 0.105 * draw_airway(anatomy, coarse, rng)
    vessels = draw_vessels(anatomy, film, rng) * film.resample(np.minimum(2 * air, 1))
    return np.asarray(film.resample(tissue) + rng.uniform(0.09, 0.14) * vessels)


def _trunk(anatomy: Anatomy, film: Canvas, rng: np.random.Generator) -> Layer:
    """Draw the trunk, thickest at mid chest, with a fold where fat meets muscle."""
    tuck = rng.uniform(-0.5, 2) * (1 - anatomy.fat)
    skin = film.fill([_outline(anatomy, 0.25 + 1.1 * anatomy.fat, tuck)], blur=0.04)
    muscle = film.fill([_outline(anatomy, 0.1, tuck)], blur=0.07)
    core = film.fill([_outline(anatomy, -0.7, tuck)], blur=0.9)
    thickness = skin * (0.07 + 0.15 * film.blur(skin, 0.4) + 0.39 * core) + 0.04 * muscle
    return np.asarray(thickness * (1 + 0.022 * film.mottle(rng, 1.3)))


def _outline(anatomy: Anatomy, padding: float, tuck: float) -> Floats:
    spine, sternum = anatomy.spine_line, anatomy.sternum
    heights = ((-14, 3.2), (-8, 3.5), (-3, 4.1), (1, 3.8), (6, 2.9), (11, 2.2), (21, 2.1))
    back = [(x, height_at(spine, x) - above - padding) for x, above in heights]
    floor = sternum[-1, 1] + 0.5 + padding
    belly = [(21, floor - 2.5 * tuck), (11.5, floor - 0.6 * tuck)]
    chest = sternum[:0:-8] + np.array([-0.1, 0.6 + padding])
    throat = [sternum[0] + (-1.6 - padding, 0.5 + padding), (-9, 2.6 + padding), (-14, 1 + padding)]
    return spline([*back, *belly, *chest, *throat], closed=True)


def _forequarters(anatomy: Anatomy, film: Canvas) -> Layer:
    """The flat of the scapula and the muscles of the upper limb, which veil the cranial lung."""
    shoulder, elbow = anatomy.shoulder, anatomy.elbow
    blade = SCAPULAR_BLADE @ rotation(-38) + shoulder
    triceps = [shoulder + np.array(step) for step in ((-1.4, 0), (1, -2.5), (4, -1.5), (3.3, 2.5))]
    forearm = [
        elbow + np.array(step) for step in ((1.3, 0.6), (-2, 2), (-7, 3), (-7, 1), (-1.8, -1))
    ]
    limb = [spline([*triceps, *forearm], closed=True)]
    muscle = film.fill(limb, blur=0.05) * (0.03 + 0.09 * film.fill(limb, blur=0.7))
    return np.asarray(muscle + 0.025 * film.fill([blade], blur=0.04))


def _abdomen(anatomy: Anatomy, film: Canvas, rng: np.random.Generator) -> Layer:
    """A dense liver, with gas in the stomach and in loops of bowel behind it."""
    x, floor = anatomy.cupula, anatomy.sternum[-1, 1]
    liver = film.fill([ellipse((x + 3.2, 0.47 * floor), (3, 0.48 * floor), 18)], blur=0.6)
    centre = np.array([x + rng.uniform(4.3, 5.3), rng.uniform(0.8, 2.8)])
    fundus = ellipse(centre, rng.uniform((0.6, 1), (1.3, 2)), rng.uniform(0, 35))[::3]
    stomach = [spline(fundus + rng.normal(0, 0.13, fundus.shape), closed=True)]
    gas = film.fill(stomach, blur=0.06) * (0.35 + 0.65 * film.fill(stomach, blur=0.4))
    starts = rng.uniform((x + 6, 0.5), (x + 11, floor - 2), (7, 2))
    paths = [spline(start + rng.normal(0, 0.55, (3, 2)).cumsum(axis=0)) for start in starts]
    bowel = film.fill([ribbon(path, [0.2, 0.55, 0.45, 0.6, 0.2]) for path in paths], blur=0.09)
    contents = 1 + 0.13 * film.mottle(rng, 0.3)
    return np.asarray(0.04 * liver - (rng.uniform(0.1, 0.28) * gas + 0.11 * bowel) * contents)
