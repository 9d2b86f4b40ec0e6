import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, norm

from corvet.errors import CorvetError
from corvet.stats.roc import auc, compare, curve, score_cutoff, youden

# Two scores a case, from so few values that ties are common.
CLASS = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=2, max_size=12)
TRUTH = [0, 0, 1, 1]


def cases(positives, negatives):
    a, b = np.array(positives + negatives, float).T
    return a, b, np.arange(len(a)) < len(positives)


def delong_by_every_pair(a, b, truth):
    wins = np.array([(np.sign(np.subtract.outer(s[truth], s[~truth])) + 1) / 2 for s in (a, b)])
    covariance = np.cov(wins.mean(2)) / truth.sum() + np.cov(wins.mean(1)) / (~truth).sum()
    return wins.mean((1, 2)), covariance


@given(CLASS, CLASS)
def test_delong_matches_brute_force(positives, negatives):
    a, b, truth = cases(positives, negatives)
    areas, covariance = delong_by_every_pair(a, b, truth)
    ends = np.clip(areas[0] + norm.ppf([0.5, 0.025, 0.975]) * np.sqrt(covariance[0, 0]), 0, 1)
    assert list(auc(a, truth).model_dump().values()) == pytest.approx(ends)
    assert np.trapezoid(*curve(a, truth)[::-1]) == pytest.approx(areas[0])
    if (variance := [1, -1] @ covariance @ [1, -1]) > 1e-12:
        z = (areas[0] - areas[1]) / np.sqrt(variance)
        assert compare(a, b, truth).model_dump() == pytest.approx(
            {"z": z, "p": 2 * norm.sf(abs(z))}
        )


@given(CLASS, CLASS)
def test_youden_is_the_best_cutoff(positives, negatives):
    scores, _, truth = cases(positives, negatives)
    best = max(np.mean(scores[truth] > cut) - np.mean(scores[~truth] > cut) for cut in scores)
    cutoff = youden(scores, truth)
    assert (cutoff is None) == (best <= 0)
    if cutoff:
        assert cutoff.sensitivity + cutoff.specificity - 1 == pytest.approx(best)
        assert cutoff.threshold not in scores
        assert score_cutoff(scores, truth, cutoff.threshold).sensitivity.value == cutoff.sensitivity


def test_of_equal_cutoffs_the_most_sensitive_wins():
    assert youden([1, 3, 2, 4], TRUTH).threshold == 1.5


def test_a_cutoff_parts_neighbouring_floats():
    low = np.nextafter(1, 2)
    high = np.nextafter(low, 2)
    assert low <= youden([low, low, high, high], TRUTH).threshold < high


@pytest.mark.parametrize("scores", [[5, 5, 5, 5], [4, 3, 2, 1]])
def test_no_cutoff_beats_chance(scores):
    assert youden(scores, TRUTH) is None


def test_comparisons_with_no_variance():
    assert compare([1, 3, 2, 4], [10, 30, 20, 40], TRUTH).model_dump() == {"z": 0, "p": 1}
    assert compare([1, 2, 3, 4], [5, 5, 5, 5], TRUTH).model_dump() == {"z": None, "p": None}


@pytest.mark.parametrize("found", [0, 3, 10])
def test_a_cutoff_is_scored_with_wilson_intervals(found):
    result = score_cutoff([11] * found + [10.5] * (10 - found), [True] * 10, 10.5)
    assert (result.true_positives, result.false_negatives) == (found, 10 - found)
    assert (result.false_positives, result.true_negatives, result.specificity) == (0, 0, None)
    expected = binomtest(found, 10).proportion_ci(method="wilson")
    assert (result.sensitivity.low, result.sensitivity.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("scores", "truth", "message"),
    [
        ([1, 2, 3], [0, 0, 1], "1 positive and 2 negative"),
        ([1, 2, 3, np.nan], TRUTH, "finite"),
        ([1, 2, 3, 4], [1, 1, 2, 2], "0 or 1"),
    ],
)
def test_unusable_cases_are_refused(scores, truth, message):
    with pytest.raises(CorvetError, match=message):
        auc(scores, truth)
