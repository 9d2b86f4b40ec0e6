import cv2
import numpy as np
import pytest

from corvet.io.protocols.load import load_protocol
from corvet.synthetic.dog import LANDMARKS, Dog, draw_dog


@pytest.fixture(scope="module", params=range(8))
def dog(request: pytest.FixtureRequest) -> Dog:
    return draw_dog(request.param)


def distance_to_edge(mask: np.ndarray, point: np.ndarray) -> float:
    """The edge lies halfway between neighbouring pixels that differ."""
    across = np.argwhere(mask[:, 1:] != mask[:, :-1]) + np.array([0, 0.5])
    down = np.argwhere(mask[1:] != mask[:-1]) + np.array([0.5, 0])
    return float(np.linalg.norm(np.vstack([across, down]) - point[::-1], axis=1).min())


def grey_at(dog: Dog, point: np.ndarray) -> float:
    return float(cv2.getRectSubPix(dog.pixels, (3, 3), point.tolist()).mean())


def test_landmarks_follow_the_protocol() -> None:
    assert tuple(load_protocol("vhs").landmarks) == LANDMARKS


def test_the_seed_decides_the_dog() -> None:
    first, again, other = draw_dog(3), draw_dog(3), draw_dog(4)
    assert np.array_equal(first.pixels, again.pixels)
    assert np.array_equal(first.points, again.points)
    assert not np.allclose(first.points, other.points)


def test_arrays_have_the_promised_types(dog: Dog) -> None:
    assert dog.pixels.dtype == np.uint8
    assert dog.points.shape == (6, 2)
    assert dog.points.dtype == np.float64
    assert set(dog.masks) == {"heart", "t4"}
    assert all(m.dtype == bool and m.shape == dog.pixels.shape for m in dog.masks.values())


def test_the_axes_are_square(dog: Dog) -> None:
    carina, apex, cranial, caudal = dog.points[:4]
    assert (apex - carina) @ (caudal - cranial) == pytest.approx(0, abs=1e-6)


def test_points_lie_on_the_outlines(dog: Dog) -> None:
    assert max(distance_to_edge(dog.masks["heart"], point) for point in dog.points[:4]) < 0.9
    vertebra = np.linalg.norm(dog.points[5] - dog.points[4]) / 6
    assert max(distance_to_edge(dog.masks["t4"], disc) for disc in dog.discs[:2]) < 0.2 * vertebra
    assert distance_to_edge(dog.masks["heart"], dog.left_atrium) < 0.9


def test_the_apex_is_furthest_from_the_carina(dog: Dog) -> None:
    carina, apex = dog.points[:2]
    reach = np.linalg.norm(np.argwhere(dog.masks["heart"])[:, ::-1] - carina, axis=1).max()
    assert reach == pytest.approx(np.linalg.norm(apex - carina), abs=1)


def test_the_short_axis_is_the_widest_span(dog: Dog) -> None:
    carina, apex, cranial, caudal = dog.points[:4]
    x, y = (apex - carina) / np.linalg.norm(apex - carina)
    inside = np.argwhere(dog.masks["heart"])[:, ::-1]
    levels, offsets = np.rint(inside @ (x, y)), inside @ (-y, x)
    widest = max(np.ptp(offsets[levels == level]) for level in np.unique(levels))
    assert widest == pytest.approx(np.linalg.norm(caudal - cranial), abs=1.5)


def test_t4_is_the_first_of_six_vertebrae(dog: Dog) -> None:
    front, back = dog.points[4:]
    centre = np.argwhere(dog.masks["t4"])[:, ::-1].mean(axis=0)
    step = (back - front) / 6
    assert (centre - front) @ step / (step @ step) == pytest.approx(0.5, abs=0.12)
    assert np.array_equal(dog.discs[[0, 6]], [front, back])


def test_landmarks_sit_on_visible_edges(dog: Dog) -> None:
    carina, apex, cranial, caudal, front, back = dog.points
    step = (back - front) / 6
    down = np.array([0, 0.25 * step[0]])
    assert grey_at(dog, carina - down) < grey_at(dog, carina + down)
    in_the_disc = back + 0.3 * np.array([step[1], -step[0]])
    assert grey_at(dog, in_the_disc) < grey_at(dog, in_the_disc - 0.14 * step)
    band = np.linspace(cranial, caudal, 20)[1:-1]
    lung = [cranial + share * (cranial - caudal) for share in np.linspace(0.05, 0.3, 9)]
    assert np.mean([grey_at(dog, p) for p in band]) > np.mean([grey_at(dog, p) for p in lung]) + 15
    assert apex[1] > carina[1] > front[1]
