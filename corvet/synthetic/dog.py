"""Draw a lateral thoracic radiograph of an imaginary dog, with its exact labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corvet.synthetic.anatomy import shape_anatomy
from corvet.synthetic.canvas import frame_film
from corvet.synthetic.exposure import expose
from corvet.synthetic.skeleton import draw_skeleton
from corvet.synthetic.tissue import draw_tissue
from corvet.util.arrays import Floats, Points

LANDMARKS = ("carina", "apex", "short_cranial", "short_caudal", "t4_cranial", "t9_caudal")


@dataclass(frozen=True, eq=False)
class Dog:
    pixels: NDArray[np.uint8]
    points: Points  # in the order of LANDMARKS
    masks: dict[str, NDArray[np.bool_]]  # "heart" and "t4"
    discs: Points  # from the front of T4 to the back of T9
    left_atrium: Floats


def draw_dog(seed: int) -> Dog:
    """Draw a dog with its head to the left. The same seed gives the same dog."""
    rng = np.random.default_rng(seed)
    anatomy = shape_anatomy(rng)
    film = frame_film(anatomy, rng)
    attenuation = draw_tissue(anatomy, film, rng) + draw_skeleton(anatomy, film, rng)
    regions = {"heart": anatomy.heart.outline, "t4": anatomy.spine[4].body}
    return Dog(
        pixels=expose(attenuation, film, rng),
        points=film.project(anatomy.landmarks),
        masks={name: film.fill_exactly([outline]) > 0.5 for name, outline in regions.items()},
        discs=film.project(anatomy.discs),
        left_atrium=film.project(anatomy.heart.left_atrium),
    )
