import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corvet.io.images import outlines
from support import box, ellipse, inside


@given(st.integers(0, 2**32))
def test_a_fill_takes_the_pixels_whose_centres_are_inside(seed):
    random = np.random.default_rng(seed)
    star = ellipse(random.uniform(-5, 45, 2), random.uniform(3, 30, (9, 1)), corners=9)
    assert np.array_equal(outlines.filled(star, (30, 40)), inside(star, (30, 40)))


@given(st.floats(12, 60), st.floats(12, 40), st.floats(-20, 120))
def test_a_mask_comes_back_from_its_outline(width, height, across):
    mask = inside(ellipse([across / 1.3 + 12, 45.3], [width, height]), (96, 128))
    back = outlines.filled(outlines.simplified(outlines.of_mask(mask)[0]), mask.shape)
    assert (mask ^ back).sum() <= 0.02 * mask.sum()


def test_pieces_come_largest_first_and_holes_are_no_pieces():
    mask = inside(box([30, 30], 41, 41), (70, 90)) ^ inside(box([30, 30], 21, 21), (70, 90))
    rings = outlines.of_mask(mask | inside(box([70, 20], 9, 9), (70, 90)))
    assert [np.ptp(ring[:, 0]).round() for ring in rings] == [41, 9]


def test_overlap_of_known_shapes():
    found, wanted = box([0, 0], 40, 20), box([20, 0], 60, 20)
    assert outlines.overlap(found, wanted) == pytest.approx((0.6, 0.75, 0.5), abs=0.01)


def test_the_mean_of_two_circles_lies_between_them():
    mean = outlines.mean_outline([ellipse([50, 60], 20), ellipse([50, 60], 30)])
    assert np.linalg.norm(mean - [50, 60], axis=1) == pytest.approx(25, abs=0.15)


@given(st.floats(0, np.pi), st.floats(20, 80), st.floats(20, 80))
def test_the_widest_span_of_an_ellipse_is_its_diameter_that_way(angle, a, b):
    axis, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    start, end = outlines.widest_span(ellipse(np.array([100, 50]), (a, b)), 7 * axis)
    assert (end - start) @ axis == pytest.approx(0, abs=1e-6)
    diameter = 2 / np.hypot(across[0] / a, across[1] / b)
    assert np.linalg.norm(end - start) == pytest.approx(diameter, rel=0.005)
