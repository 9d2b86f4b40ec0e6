"""Bones: the spine, ribs, sternum and forelimbs."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from corvet.synthetic.anatomy import STERNUM_THICKNESS, Anatomy
from corvet.synthetic.canvas import Canvas, Layer
from corvet.synthetic.geometry import ellipse, heading, height_at, normal, ribbon, rotation, spline
from corvet.synthetic.spine import THORACIC, Vertebra
from corvet.util.arrays import Floats

# The roof of the spinal canal with its joints, and the pedicle below it, as `locate` takes them.
LAMINA = spline(
    [(-0.15, -0.72), (0.1, -0.92), (0.6, -1.0), (1.2, -1.05), (1.1, -0.82), (0.45, -0.66)],
    closed=True,
    steps=4,
)
PEDICLE = spline(
    [(0.05, -0.3), (0.14, -0.55), (0.05, -0.85), (0.85, -0.85), (0.66, -0.55), (0.8, -0.3)],
    closed=True,
    steps=4,
)


def draw_skeleton(anatomy: Anatomy, film: Canvas, rng: np.random.Generator) -> Layer:
    """The attenuation of every bone."""
    bone = 0.15 * film.fill_exactly(vertebra.body for vertebra in anatomy.spine.values())
    for density, outlines in _bones(anatomy, rng):
        bone += density * film.fill(outlines)
    # The beam crosses most cortex at a bone's edge, so edges are brighter than the marrow.
    cortex = np.maximum(bone - film.blur(bone, 0.055), 0)
    trabeculae = 1 + 0.09 * film.mottle(rng, 0.09)
    return np.asarray((bone * trabeculae + 1.5 * cortex) * rng.uniform(0.85, 1.2))


def _bones(anatomy: Anatomy, rng: np.random.Generator) -> Iterator[tuple[float, Iterable[Floats]]]:
    """Groups of bones, each with its density. Overlaps add up between groups only."""
    vertebrae = list(anatomy.spine.values())
    height, lean = rng.uniform(0.85, 1.1), rng.uniform(-5, 7)
    processes = [_spinous_process(vertebra, height, lean, rng) for vertebra in vertebrae]
    yield 0.055, processes + [vertebra.locate(PEDICLE) for vertebra in vertebrae]
    laminae = [vertebra.locate(LAMINA + rng.normal(0, 0.025, 2)) for vertebra in vertebrae]
    yield 0.09, laminae[::2]
    yield 0.09, laminae[1::2]
    yield 0.075, _sternebrae(anatomy.sternum)
    sweep, width, calcified = rng.uniform(-0.3, 0.5), rng.uniform(0.2, 0.28), rng.random()
    cartilages = []
    # One side lies further from the detector, so the two ribs of a pair part as they descend.
    for parting in (0, rng.uniform(0.1, 0.55)):
        paths = {n: _rib(anatomy, n, sweep + parting + rng.normal(0, 0.04)) for n in THORACIC}
        widths = np.array([1.1, 0.75, 0.8, 0.95, 1.05, 1.25]) * width
        yield 0.042, [ribbon(path, widths) for path in paths.values()]
        cartilages += [_cartilage(anatomy, n, path[-1]) for n, path in paths.items() if n < 13]
    yield 0.025 + 0.03 * calcified, cartilages
    yield 0.075, _forelimb(anatomy.shoulder, anatomy.elbow, rng)
    shift = rng.uniform(-0.6, 0.2, 2)
    yield 0.06, _forelimb(anatomy.shoulder + shift, anatomy.elbow + 3 * shift, rng)


def _spinous_process(
    vertebra: Vertebra, height: float, lean: float, rng: np.random.Generator
) -> Floats:
    """Outline a process: tall at the withers, leaning back to T10, short and forward behind."""
    levels = [-2, 0, 1, 3, 7, 9, 11, 13, 16]
    length = np.interp(vertebra.level, levels, [0.5, 1.5, 2.8, 2.9, 2.4, 2, 1.1, 0.8, 1]) * height
    slope = np.interp(vertebra.level, levels, [-80, -88, -84, -80, -66, -60, -88, -104, -104])
    direction = heading(slope + lean + rng.normal(0, 1.5))
    root = vertebra.locate((0.5, -0.85))
    middle = root + direction * length / 2 + normal(direction) * rng.uniform(-0.02, 0.16)
    path = spline([root, middle, root + direction * length])
    width = np.interp(vertebra.level, [0, 1, 4, 9, 13], [0.33, 0.5, 0.45, 0.38, 0.62])
    return ribbon(path, np.array([1.6, 1.1, 1.1, 1.05, 0.95, 0.85, 0.85, 0.9, 1.1]) * width)


def _rib(anatomy: Anatomy, level: int, sweep: float) -> Floats:
    """Trace a rib from the front of its vertebra, up over its neck and down to its cartilage."""
    head = anatomy.spine[level].locate((0.12, -0.2))
    slant = np.interp(level, [1, 3, 6, 9, 13], [-0.6, -0.1, 1.1, 2.7, 3.3]) + sweep
    reach = np.interp(level, [1, 4, 8, 10, 13], [0.8, 0.8, 0.83, 0.78, 0.52])
    depth = (height_at(anatomy.sternum, head[0] + slant) - head[1]) * reach
    bow = np.interp(level, [1, 5, 10], [0.25, 0.4, 0.8])
    knots = [
        (0, 0),
        (0.2, -0.28),
        (0.33 + 0.1 * slant, 0.08 * depth),
        (0.45 * slant + bow, 0.38 * depth),
        (0.8 * slant + bow, 0.7 * depth),
        (slant + bow / 3, depth),
    ]
    return spline(head + knots, steps=5)


def _cartilage(anatomy: Anatomy, level: int, rib_end: Floats) -> Floats:
    """Outline a rib's cartilage. The first nine reach the sternum; the rest, the costal arch."""
    x = np.interp(level, [1, 9, 12], [-3.7, 5.9, 9.3])
    end = np.array([x, height_at(anatomy.sternum, x) - 0.15 - 0.45 * max(level - 9, 0)])
    start = rib_end + np.array([-0.03, 0.17])
    knee = start + (end - start) * (0.3, 0.6)
    return ribbon(spline([start, knee, end]), [0.3, 0.19, 0.15, 0.12])


def _sternebrae(line: Floats) -> Iterator[Floats]:
    distance = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
    joints = np.cumsum([0, 1.45, 1.05, 1.05, 1, 1, 0.95, 0.8, 1.3])
    for start, end in pairwise(joints * distance[-1] / joints[-1]):
        along = np.linspace(start + 0.16, end - 0.16, 7)
        path = np.column_stack([np.interp(along, distance, axis) for axis in line.T])
        widths = [1.1, 0.85, 0.75, 0.85, 1.1] if end < distance[-1] - 0.1 else [0.9, 0.4, 0.25]
        yield ribbon(path, np.array(widths) * STERNUM_THICKNESS)


def _forelimb(shoulder: Floats, elbow: Floats, rng: np.random.Generator) -> list[Floats]:
    """The spine and socket of the scapula, the humerus, the radius and the ulna."""
    turn = rotation(rng.uniform(-44, -32))
    ridge = spline([(0.9, 0), (3.3, -0.12), (6, 0)]) @ turn + shoulder
    socket = spline([(0.85, 0), (1.3, 0), (2, -0.05)]) @ turn + shoulder
    shaft = spline([shoulder, (shoulder + elbow) / 2 - (0.35, 0), elbow])
    forearm = heading(rng.uniform(150, 175))
    below = -0.5 * normal(forearm)
    return [
        ribbon(ridge, [0.3, 0.22, 0.17, 0.03]),
        ribbon(socket, [1.3, 0.6, 0.25]),
        ellipse(shoulder, (0.8, 0.75)),
        ribbon(shaft, [1.5, 1, 0.72, 0.65, 0.7, 1]),
        ellipse(elbow, (0.58, 0.55)),
        ribbon(spline([elbow, elbow + 7 * forearm]), [0.6, 0.45, 0.45]),
        ribbon(spline([elbow - 1.2 * forearm, elbow + 7 * forearm]) + below, [0.7, 0.4, 0.3]),
    ]
