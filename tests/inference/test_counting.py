import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corvet.inference.card import DISCS_FILE
from corvet.inference.counting import Count, DiscFinder
from corvet.inference.runtime import open_network
from corvet.inference.starter import STARTER_FOLDER
from corvet.io.images.film import Film
from corvet.synthetic.dog import draw_dog


@pytest.fixture(scope="module")
def finder():
    return DiscFinder(open_network(STARTER_FOLDER / DISCS_FILE))


def straight(*lengths, heat=(0.8,) * 7):
    """A spine that runs down and to the right, along a 3-4-5 triangle's long side."""
    discs = np.cumsum([0, *lengths])[:, None] * [0.8, 0.6] + [50, 20]
    return Count(discs, np.array(heat), repeated=True)


def test_buchanan_counts_each_vertebra_at_its_own_length():
    count = straight(10, 10, 11, 11, 12, 12)
    lengths = 5, 20, 25.5, 48, 66, 72
    covered = [count.covered_by(length) for length in lengths]
    assert covered == pytest.approx([0.5, 2, 2.5, 4.5, 6, 6.5])


def test_a_span_is_the_same_beside_the_spine_and_backwards():
    count = straight(10, 10, 11, 11, 12, 12)
    five = count.discs[[1, 6]] + [-3, 4]
    assert (count.span(five), count.span(five[::-1])) == pytest.approx((5, 5))


@pytest.mark.parametrize(
    ("count", "clear"),
    [
        (straight(*[10] * 6), True),
        (straight(*[10] * 6, heat=[0.8, 0.8, 0, 0.8, 0.8, 0.8, 0.8]), True),
        (straight(*[10] * 6, heat=[0.8, 0.8, 0, 0.8, 0, 0.8, 0.8]), False),
        (straight(*[10] * 6, heat=[0.8] * 6 + [0]), False),
        (straight(*[10] * 6, heat=[0] + [0.8] * 6), False),
        (straight(*[10] * 6, heat=[0.25] * 7), False),
        (straight(*[10] * 6, heat=[0.8] * 6 + [0.2]), False),
        (straight(*[10] * 6, heat=[0.4] * 6 + [0.2]), True),
        (straight(*[10] * 6, heat=[0.6, 0.2] * 3 + [0.6]), False),
        (straight(10, 10, 14, 10, 10, 10), False),
    ],
)
def test_a_count_needs_both_ends_and_even_vertebrae(count, clear):
    assert count.clear is clear


@given(
    seed=st.integers(0, 11), front=st.floats(-1, 1), back=st.floats(-1, 1), way=st.integers(0, 7)
)
def test_a_poor_line_on_a_film_lying_any_way_gives_the_same_discs(finder, seed, front, back, way):
    dog = draw_dog(seed)
    pixels, points = dog.pixels, np.vstack([dog.discs, dog.points[1]])
    if way & 1:
        pixels, points = pixels[:, ::-1], points * [-1, 1] + [pixels.shape[1] - 1, 0]
    if way & 2:
        pixels, points = pixels[::-1], points * [1, -1] + [0, pixels.shape[0] - 1]
    if way & 4:
        pixels, points = pixels.T, points[:, ::-1]
    discs, apex, step = points[:7], points[7], (points[6] - points[0]) / 6
    line = discs[[0, 6]] + np.outer([front, back], step)
    count = finder.count(Film(np.ascontiguousarray(pixels)), line, apex)
    assert count.clear
    assert np.abs(count.discs - discs).max() < 0.12 * np.linalg.norm(step)


@pytest.mark.parametrize("disc", [0, 6])
@pytest.mark.parametrize("shade", [0, 255])
def test_a_hidden_end_is_not_made_up_for_by_the_next_vertebra(finder, disc, shade):
    dog = draw_dog(3)
    (x, y), reach = dog.discs[disc].astype(int), int(0.7 * np.ptp(dog.discs[:, 0]) / 6)
    pixels = dog.pixels.copy()
    pixels[y - 2 * reach : y + reach, x - reach : x + reach] = shade
    assert not finder.count(Film(pixels), dog.points[4:], dog.points[1]).clear


def test_ribs_noise_and_a_line_of_no_length_are_no_spine(finder):
    dog = draw_dog(3)
    over_the_ribs = dog.points[4:] + np.array([0, np.ptp(dog.discs[:, 0]) / 2])
    noise = np.random.default_rng(0).integers(0, 256, dog.pixels.shape, np.uint8)
    for pixels, line in (
        (dog.pixels, over_the_ribs),
        (noise, dog.points[4:]),
        (dog.pixels, dog.points[[4, 4]]),
    ):
        assert not finder.count(Film(pixels), line, dog.points[1]).clear
