import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn import metrics

from corvet.stats import cutoffs, roc

TARGETS = cutoffs.Targets(0.9, 0.9)
GAP = 1.4  # between two unit normals, for an AUC of 0.84. The best cutoff is at half of it.


def cohort(random, positives=60, negatives=140):
    truth = random.permutation(np.repeat([True, False], [positives, negatives]))
    return random.normal(GAP * truth), truth


@given(st.integers(0, 2**32), st.sampled_from([0, 1, 6]))
def test_youden_is_the_best_that_a_search_finds_and_lies_between_the_others(seed, digits):
    scores, truth = cohort(np.random.default_rng(seed), 23, 31)
    scores = scores.round(digits)
    every = [(np.mean(scores[truth] > t), np.mean(scores[~truth] <= t)) for t in (-99, *scores)]
    youden, out, into = (
        (np.mean(scores[truth] > t), np.mean(scores[~truth] <= t))
        for t in cutoffs.fit(scores, truth, TARGETS)
    )
    assert sum(youden) == pytest.approx(max(map(sum, every)))
    assert out[0] >= max(0.9, youden[0])
    assert into[1] >= max(0.9, youden[1])


def test_rule_out_and_rule_in_keep_their_targets_on_new_patients():
    random = np.random.default_rng(4)
    _, out, into = np.transpose([cutoffs.fit(*cohort(random, 30, 30), TARGETS) for _ in range(999)])
    assert [norm.sf(out - GAP).mean(), norm.cdf(into).mean()] == pytest.approx([0.9] * 2, abs=0.01)


def test_a_patients_own_echo_never_shapes_their_call():
    """Where the score is noise, a cutoff still looks good on those who chose it."""
    random, merits = np.random.default_rng(0), []
    for _ in range(200):
        _, truth = cohort(random, 20, 20)
        noise = random.normal(size=40)
        own = noise > cutoffs.fit(noise, truth, TARGETS)[0]
        calls = own, cutoffs.cross_validated(noise, truth, TARGETS)[0]
        merits.append([called[truth].mean() - called[~truth].mean() for called in calls])
    flattered, honest = np.mean(merits, axis=0)
    assert (flattered > 0.15, abs(honest) < 0.03) == (True, True)


@pytest.mark.parametrize("way", ["other patients", "cross-validation"])
def test_rates_are_unbiased_and_their_intervals_cover(way):
    random, errors, held = np.random.default_rng(1), [], []
    for _ in range(400):
        scores, truth = cohort(random)
        thresholds = cutoffs.fit(scores, truth, TARGETS)
        if way == "other patients":
            scores, truth = cohort(random)
            calls = scores > thresholds[:, None]
        else:
            calls = cutoffs.cross_validated(scores, truth, TARGETS)
        for threshold, called in zip(thresholds, calls, strict=True):
            table = cutoffs.score(called, scores > threshold, truth)
            rates = table.sensitivity, table.specificity
            pairs = list(zip(rates, (norm.sf(threshold - GAP), norm.cdf(threshold)), strict=True))
            errors.append([rate.value - true for rate, true in pairs])
            held.append([rate.low <= true <= rate.high for rate, true in pairs])
    assert np.abs(np.reshape(errors, (-1, 6)).mean(axis=0)).max() < 0.01
    assert np.reshape(held, (-1, 6)).mean(axis=0).min() > 0.93


def test_the_bootstrap_covers_the_true_cutoffs(monkeypatch):
    monkeypatch.setattr(cutoffs, "RESAMPLES", 200)
    random, true = np.random.default_rng(2), [GAP / 2, GAP - norm.ppf(0.9), norm.ppf(0.9)]
    ends = np.array([cutoffs.bootstrap(*cohort(random), TARGETS) for _ in range(100)])
    assert ((ends[..., 0] <= true) & (true <= ends[..., 1])).mean(axis=0).min() >= 0.88


def test_predictive_values_and_f1_match_scikit_learns():
    scores, truth = cohort(np.random.default_rng(3))
    table, called = roc.score_cutoff(scores, truth, 0.7), scores > 0.7
    assert (table.ppv.value, table.npv.value, table.f1.value) == pytest.approx(
        (
            metrics.precision_score(truth, called),
            metrics.precision_score(~truth, ~called),
            metrics.f1_score(truth, called),
        )
    )
    assert table.f1.low < table.f1.value < table.f1.high
