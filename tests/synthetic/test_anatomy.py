import numpy as np
import pytest

from corvet.synthetic.anatomy import Anatomy, shape_anatomy
from corvet.synthetic.canvas import Canvas, frame_film


@pytest.fixture(scope="module")
def dogs() -> list[Anatomy]:
    return [shape_anatomy(np.random.default_rng(seed)) for seed in range(300)]


def test_vhs_spans_the_clinical_range(dogs: list[Anatomy]) -> None:
    points = np.array([dog.landmarks for dog in dogs])
    long, short, spine = np.linalg.norm(points[:, 1::2] - points[:, ::2], axis=2).T
    vhs = 6 * (long + short) / spine
    assert 7.8 <= vhs.min() < 8.3
    assert 12.4 < vhs.max() <= 13
    assert vhs.mean() == pytest.approx(10.2, abs=0.15)
    assert vhs.std() == pytest.approx(1.1, abs=0.12)


def test_the_head_is_to_the_left(dogs: list[Anatomy]) -> None:
    x = np.array([dog.landmarks[:, 0] for dog in dogs])
    assert (x[:, 2] < x[:, 3]).all()
    assert (x[:, 4] < x[:, 5]).all()


def test_every_film_holds_t1_and_the_landmarks(dogs: list[Anatomy]) -> None:
    rng = np.random.default_rng(0)
    for dog in dogs:
        film = frame_film(dog, rng)
        points = film.project(np.vstack([dog.landmarks, dog.spine[1].body]))
        assert 450 <= min(film.width, film.height) <= max(film.width, film.height) <= 900
        assert (points > 10).all()
        assert (points < (film.width - 10, film.height - 10)).all()


@pytest.mark.parametrize("halved", [False, True])
def test_a_filled_shape_is_centred_on_its_projection(halved: bool) -> None:
    film = Canvas(width=120, height=80, degrees=10, scale=20, corner=np.array([-2.3, -1.9]))
    film = film.halved() if halved else film
    layer = film.fill_exactly([np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])])
    rows, columns = np.indices(layer.shape)
    centre = [np.average(columns, weights=layer), np.average(rows, weights=layer)]
    assert centre == pytest.approx(film.project(np.zeros(2)), abs=0.1)
    assert np.sqrt(layer.sum()) == pytest.approx(2 * film.scale, abs=0.4)
