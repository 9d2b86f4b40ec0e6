import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corvet.io.images import spaces
from corvet.io.images.film import Film
from corvet.training.data import augment

SHAPE, DOT = (501, 803), np.array([[431.3, 222.6]])
ROWS, COLUMNS = np.indices(SHAPE)
FILM = Film((255 * np.exp(-((COLUMNS - 431.3) ** 2 + (ROWS - 222.6) ** 2) / 128)).astype(np.uint8))


def centroid(view):
    rows, columns = np.indices(view.shape)
    return np.array([(view * columns).sum(), (view * rows).sum()]) / view.sum()


@given(st.integers(0, 7), st.sampled_from([128, 256, 640]), st.integers(0, 2**32), st.booleans())
def test_a_dot_stays_on_its_point(orientation, size, seed, bent):
    random = np.random.default_rng(seed)
    whole = spaces.whole_film(SHAPE, size, spaces.ORIENTATIONS[orientation])
    matrix = augment.jitter(random, size, degrees=30, zoom=0.3, shift=0.1) @ whole
    expected, bend = spaces.apply(matrix, DOT), None
    if bent:
        bend = augment.smooth_field(random, (size, size), knots=5, channels=2) * np.float32(
            size / 150
        )
        expected = augment.follow_bend(expected, bend)
    assert centroid(FILM.view(matrix, size, bend=bend)) == pytest.approx(expected[0], abs=0.3)


@given(st.floats(0, 360), st.floats(0.2, 5), st.booleans())
def test_aligning_recovers_the_pose(degrees, scale, mirrored):
    shape = np.random.default_rng(0).uniform(0, 100, (6, 2))
    linear = scale * spaces.turn(degrees) @ (spaces.MIRROR if mirrored else np.eye(2))
    moved = shape @ linear.T + [7, -3]
    assert spaces.apply(spaces.align(shape, moved), shape) == pytest.approx(moved, abs=1e-6)


def test_the_eight_orientations_differ():
    assert len({tuple(one.astype(int).ravel()) for one in spaces.ORIENTATIONS}) == 8
