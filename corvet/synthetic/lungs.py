"""The air in the chest, and the organs and vessels that displace it."""

import numpy as np

from corvet.synthetic.anatomy import STERNUM_THICKNESS, Anatomy
from corvet.synthetic.canvas import Canvas, Layer
from corvet.synthetic.geometry import ellipse, heading, height_at, ribbon, spline
from corvet.util.arrays import Floats

# The pulmonary trunks: direction from the hilus, and length of the first branch.
TRUNKS = np.array([(-24, 1.7), (-8, 1.8), (12, 1.5), (42, 1.3), (85, 1.4), (135, 1.6), (162, 1.8)])
GENERATIONS = 7


def draw_lung_air(anatomy: Anatomy, film: Canvas, rng: np.random.Generator) -> Layer:
    """The share of the chest's width that is air, from 0 to 1."""
    cavity = [_cavity(anatomy)]
    air = film.fill(cavity, blur=0.05) * (0.1 + 0.9 * film.fill(cavity, blur=0.7))
    # The chest narrows towards its inlet.
    air *= 1 - 0.6 * film.fill([ellipse((-4.5, 0.8), (3.3, 2.4))], blur=0.9)
    for _ in ("left", "right"):
        dome = film.fill([_hemidiaphragm(anatomy, rng)], blur=0.03)
        air -= np.minimum(air, dome * (0.2 + 0.33 * film.blur(dome, 0.6)))
    return np.asarray(air * (1 - _mediastinum(anatomy, film, rng)))


def draw_vessels(anatomy: Anatomy, film: Canvas, rng: np.random.Generator) -> Layer:
    """Trees that fork and taper outwards from the hilus."""
    angles = TRUNKS[:, 0] + rng.normal(0, 5, len(TRUNKS))
    lengths = TRUNKS[:, 1]
    starts = (
        anatomy.heart.carina
        + (0.3, 0.15)
        + rng.uniform(0.3, 0.8, (len(angles), 1)) * heading(angles)
    )
    strokes = []
    for generation in range(GENERATIONS):
        bend = rng.normal(0, 12, len(angles))
        middles = starts + heading(angles - bend) * lengths[:, None] / 2
        ends = middles + heading(angles + bend) * lengths[:, None] / 2
        paths = np.stack([starts, middles, ends], axis=1)
        strokes.append((paths, 0.14 * 0.66**generation, 0.75 * 0.92**generation))
        fork = rng.choice([-1, 1], len(angles)) * rng.uniform(22, 55, len(angles))
        starts = np.concatenate([ends, middles])
        angles = np.concatenate([angles - fork / 5, angles + fork])
        lengths = np.concatenate([lengths * 0.84, lengths * 0.7])
    return film.blur(film.stroke(reversed(strokes)), 0.025)


def draw_airway(anatomy: Anatomy, film: Canvas, rng: np.random.Generator) -> Layer:
    """The trachea, which ends in a dark round carina, and the bronchi that leave it."""
    width, radius = rng.uniform(0.68, 0.95), rng.uniform(0.28, 0.35)
    centre = anatomy.heart.carina - (0, radius)
    neck = [anatomy.spine[level].locate((0, 1.55)) for level in (-5, -2)]
    inlet = anatomy.spine[1].locate((0, rng.uniform(1.25, 1.6)))
    middle = (inlet + centre) / 2 - (0, rng.uniform(0.05, 0.22))
    path = spline([*neck, inlet, middle, centre])
    trachea = film.fill([ribbon(path, [*[width] * 6, 0.92 * width, 2 * radius])], blur=0.035)
    bronchi = [
        ribbon(spline([centre, centre + heading(a + 8), centre + 2.6 * heading(a)]), [0.45, 0.05])
        for a in (rng.uniform(-22, -12), rng.uniform(-2, 10))
    ]
    carina = film.blur(film.fill_exactly([ellipse(centre, (1.15 * radius, radius))]), 0.025)
    lumen = np.maximum(trachea, 0.7 * film.fill(bronchi, blur=0.05))
    walls = np.maximum(film.blur(lumen, 0.09) - lumen, 0)
    return np.asarray(lumen - walls + carina * (1.65 - lumen))


def _cavity(anatomy: Anatomy) -> Floats:
    roof = [anatomy.spine[level].locate((0.5, -0.25)) for level in range(15, 3, -1)]
    tip = anatomy.sternum[0] + (0.7, -0.75)
    inlet = [anatomy.spine[3].front, anatomy.spine[1].locate((0.5, 0.9)), tip]
    floor = anatomy.sternum[6::4] - (0, STERNUM_THICKNESS / 2)
    return spline([*roof, *inlet, *floor, (15, floor[-1, 1])], closed=True, steps=4)


def _hemidiaphragm(anatomy: Anatomy, rng: np.random.Generator) -> Floats:
    """All that lies behind one crus and the cupula."""
    x = anatomy.cupula
    floor = height_at(anatomy.sternum, x + 1)
    crus = anatomy.spine[11].locate((rng.uniform(0, 2.2), -0.4))
    crus[0] = max(crus[0], x + 2)
    hiatus = np.array([x + 0.36 * (crus[0] - x), 0.33 * floor])
    bulge = (crus + hiatus) / 2 - (rng.uniform(-0.2, 0.45), 0)
    dome = [(x + 0.25, 0.53 * floor), (x, 0.73 * floor), (x + 0.35, 0.91 * floor)]
    front = spline(
        [crus + np.array([1.5, -1.2]), crus, bulge, hiatus, *dome, (x + 1.6, floor + 0.5)]
    )
    return np.vstack([front, [(20, floor + 2), (20, -6)]])


def _mediastinum(anatomy: Anatomy, film: Canvas, rng: np.random.Generator) -> Layer:
    """The share of the lung's width taken by the heart and the great vessels."""
    silhouette = film.fill_exactly([anatomy.heart.outline])
    carina = anatomy.heart.carina
    heart = film.blur(silhouette, 0.03) * (0.28 + 0.5 * film.blur(silhouette, 0.7))
    # Vessels crowd the base of the heart, so it has no sharp border there.
    base = film.fill([ellipse(carina + np.array([-0.4, 0.25]), (2, 1), -10)], blur=0.4)
    heart += base * (0.55 - heart) * 0.85
    cranial = film.fill([_cranial_mediastinum(anatomy, rng)], blur=0.17)
    aorta = film.fill([_aorta(anatomy, rng)], blur=0.045)
    start = carina + np.array([1, rng.uniform(1.4, 1.8)])
    end = np.array([anatomy.cupula + 3, start[1] - rng.uniform(0.5, 1.2)])
    cava = film.fill([ribbon(spline([start, end]), rng.uniform(0.65, 0.9))], blur=0.04)
    # Soft tissues that touch show no border between them, so they merge and do not add.
    merged = np.maximum(np.maximum(heart, (0.3 + 0.12 * anatomy.fat) * cranial), 0.27 * cava)
    return np.asarray(1 - (1 - merged) * (1 - rng.uniform(0.1, 0.2) * aorta))


def _cranial_mediastinum(anatomy: Anatomy, rng: np.random.Generator) -> Floats:
    x, y = anatomy.heart.carina
    edge = y + rng.uniform(0.7, 1.1)
    ventral = [(x - 1, y + 2), (x - 2.2, edge + 0.7), (x - 3.1, edge), (-5, edge - 0.2)]
    return spline(
        [*ventral, (-5, -0.5), (-0.5, -0.3), (x - 1.6, y - 1.3), (x - 0.6, y - 0.4)], closed=True
    )


def _aorta(anatomy: Anatomy, rng: np.random.Generator) -> Floats:
    carina = anatomy.heart.carina
    arch = carina + np.array([(-1, 1.2), (-1.35, -0.1), (-0.4, -1.05)])
    descent = [
        anatomy.spine[n].locate((0.5, drop)) for n, drop in ((8, 1.2), (11, 0.85), (15, 0.8))
    ]
    return ribbon(spline([*arch, *descent]), np.array([1.1, 1, 0.85]) * rng.uniform(0.75, 0.95))
