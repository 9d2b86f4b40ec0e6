"""Cutoffs fitted to a reference standard, and how to judge them on those who fitted them."""

import math
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from corvet.stats.roc import RATES, Table, best_threshold, score_calls
from corvet.util.arrays import Floats

Rule = Literal["youden", "rule_out", "rule_in"]
RULES: tuple[Rule, ...] = get_args(Rule)
Truth = NDArray[np.bool_]

MIN_TO_FIT = 10  # patients of each class
RESAMPLES = 1000
FOLDS = 10


class Targets(NamedTuple):
    sensitivity: float  # of a rule-out cutoff
    specificity: float  # of a rule-in cutoff

    @property
    def fewest(self) -> int:
        """Patients of each class. The most extreme of n keeps only n / (n + 1) of new ones."""
        return max(MIN_TO_FIT, math.ceil(round(1 / (1 - max(self)), 6)))


def fit(scores: Floats, truth: Truth, targets: Targets) -> Floats:
    """A threshold for each of RULES. Those that rule out and in never cross Youden's."""
    positives, negatives = np.sort(scores[truth]), np.sort(scores[~truth])
    youden = best_threshold(positives, negatives)
    # Weibull's quantile meets the target on new patients, on average. A sample's own does not.
    rule_out = np.quantile(positives, 1 - targets.sensitivity, method="weibull")
    rule_in = np.quantile(negatives, targets.specificity, method="weibull")
    return np.array([youden, min(np.nextafter(rule_out, -np.inf), youden), max(rule_in, youden)])


def bootstrap(scores: Floats, truth: Truth, targets: Targets) -> Floats:
    """Each rule's 95% percentile interval. A score is a patient, drawn within their class."""
    random, classes = np.random.default_rng(0), [np.flatnonzero(side) for side in (truth, ~truth)]
    drawn = np.hstack([random.choice(side, (RESAMPLES, len(side))) for side in classes])
    fitted = [fit(scores[cases], truth[cases], targets) for cases in drawn]
    return np.asarray(np.percentile(fitted, [2.5, 97.5], axis=0).T)


def cross_validated(scores: Floats, truth: Truth, targets: Targets) -> Truth:
    """For each rule and patient, the call by a cutoff that the other folds fitted."""
    order = np.random.default_rng(0).permutation(len(scores))
    folds = np.argsort(order[np.argsort(truth[order], kind="stable")]) % FOLDS
    thresholds = [fit(scores[folds != n], truth[folds != n], targets) for n in range(FOLDS)]
    return np.asarray(scores > np.transpose(thresholds)[:, folds])


def score(calls: Truth, at_cutoff: Truth, truth: Truth) -> Table:
    """The rates of `calls`, with intervals that also span those of the calls `at_cutoff`.

    Folds differ in their cutoff, so the intervals of cross-validated calls alone are too narrow.
    """
    table, other = score_calls(calls, truth), score_calls(at_cutoff, truth)
    wider = {
        name: one.model_copy(update={"low": min(one.low, two.low), "high": max(one.high, two.high)})
        for name in RATES
        if (one := getattr(table, name)) and (two := getattr(other, name))
    }
    return table.model_copy(update=wider)
