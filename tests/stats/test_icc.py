import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corvet.stats.icc import FORMS, Icc, intraclass

# Shrout & Fleiss 1979: six targets by four judges.
PUBLISHED = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
PERFECT = Icc(icc=1, low=1, high=1)


def by_anova(block):
    n, k = block.shape
    rows, columns = k * block.mean(1).var(ddof=1), n * block.mean(0).var(ddof=1)
    error = (block.size * block.var() - (n - 1) * rows - (k - 1) * columns) / (n - 1) / (k - 1)
    within = block.var(1, ddof=1).mean()
    return [
        (rows - within) / (rows + (k - 1) * within),
        (rows - error) / (rows + (k - 1) * error + k * (columns - error) / n),
        (rows - error) / (rows + (k - 1) * error),
        (rows - within) / rows,
        (rows - error) / (rows + (columns - error) / n),
        (rows - error) / rows,
    ]


def test_shrout_and_fleiss():
    forms = intraclass(np.array(PUBLISHED, float))
    assert tuple(forms) == FORMS
    assert [round(form.icc, 2) for form in forms.values()] == [0.17, 0.29, 0.71, 0.44, 0.62, 0.91]
    assert forms["ICC(A,1)"].low != round(forms["ICC(A,1)"].low, 6)


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(2, 4), st.sampled_from([1e-6, 1, 1e6]))
def test_every_form_matches_an_anova_at_any_scale(seed, readers, scale):
    rng = np.random.default_rng(seed)
    block = rng.normal(10, 1, (12, 1)) + rng.normal(0, 0.3, (12, readers)) + rng.random(readers)
    forms = intraclass(block * scale).values()
    assert [form.icc for form in forms] == pytest.approx(by_anova(block))
    assert all(form.low < form.icc < form.high for form in forms)


def test_perfect_agreement():
    assert intraclass(np.array([[9.1] * 2, [10.3] * 2, [11.7] * 2])) == dict.fromkeys(
        FORMS, PERFECT
    )


@pytest.mark.parametrize("offsets", [[0, 1], [0, 0.1, 0.7]])
def test_a_constant_offset_is_the_limit_of_a_nearly_constant_one(offsets):
    block = np.add.outer([9.0, 10.0, 12.0, 13.0], offsets)
    exact = intraclass(block)
    block[0, 0] += 1e-4
    assert exact["ICC(C,1)"] == exact["ICC(C,k)"] == PERFECT
    for name, near in intraclass(block).items():
        assert exact[name].model_dump() == pytest.approx(near.model_dump(), abs=1e-3)


@pytest.mark.parametrize("row", [[0, 0], [9.7, 9.7], [9, 10]])
def test_constant_ratings_have_no_icc(row):
    assert intraclass(np.array([row] * 5, float)) == {}


@pytest.mark.parametrize("second", [[3, 2, 1], [3.1, 2, 1], [2, 2, 2], [2, 3, 1]])
def test_readers_who_disagree_never_look_good(second):
    for form in intraclass(np.array([[1, 2, 3], second], float).T).values():
        assert form.icc is None or form.icc < 0.5
        assert form.low is None or form.low < 0.01


@pytest.mark.parametrize(
    ("low", "high", "grade"),
    [(0.49, 0.5, "poor to moderate"), (0.75, 0.9, "good"), (0.91, 1, "excellent")],
)
def test_the_grade_is_that_of_the_interval(low, high, grade):
    assert Icc(icc=low, low=low, high=high).grade == grade
