import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from corvet.stats.variety import most_useful

NONE = [np.empty((0, 2))]


def clusters(seed):
    """Three groups of 20, 10 and 5, and one outlier."""
    centres = np.repeat([[0, 0], [10, 0], [0, 10], [99, 99]], [20, 10, 5, 1], axis=0)
    return centres + np.random.default_rng(seed).normal(0, 0.3, centres.shape)


def groups(picks):
    return np.digitize(picks, [20, 30, 35]).tolist()


@given(st.integers(0, 99))
def test_each_group_is_shown_before_an_outlier_or_a_repeat(seed):
    assert groups(most_useful([clusters(seed)], NONE, np.ones(36), count=4)) == [0, 1, 2, 3]


def test_what_is_labelled_or_well_understood_comes_later():
    assert groups(most_useful([clusters(0)], [np.zeros((1, 2))], np.ones(36), count=1)) == [1]
    need = np.repeat([0.01, 0.01, 0.5, 0.5], [20, 10, 5, 1])
    assert groups(most_useful([clusters(0)], NONE, need, count=1)) == [2]


def test_identical_items_are_each_picked_once():
    assert sorted(most_useful([np.ones((3, 2))], NONE, np.ones(3), count=9)) == [0, 1, 2]
