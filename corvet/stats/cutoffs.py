"""Fit cutoffs to a reference standard, and judge them on the patients they were fitted to."""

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
        """The patients needed in each class.

        A cutoff at the most extreme of n patients holds only n / (n + 1) of new ones.
        """
        return max(MIN_TO_FIT, math.ceil(round(1 / (1 - max(self)), 6)))


def fit(scores: Floats, truth: Truth, targets: Targets) -> Floats:
    """Fit a threshold for each of RULES. The rule-out and rule-in ones never cross Youden's."""
    positives, negatives = np.sort(scores[truth]), np.sort(scores[~truth])
    youden = best_threshold(positives, negatives)
    # Weibull's quantile meets the target on new patients, on average. A sample's own does not.
    rule_out = np.quantile(positives, 1 - targets.sensitivity, method="weibull")
    rule_in = np.quantile(negatives, targets.specificity, method="weibull")
    return np.array([youden, min(np.nextafter(rule_out, -np.inf), youden), max(rule_in, youden)])


def bootstrap(scores: Floats, truth: Truth, targets: Targets) -> Floats:
    """Compute each rule's 95% percentile interval, resampling patients within their class.

    Each score must be that of a different patient.
    """
    random = np.random.default_rng(0)
    classes = np.flatnonzero(truth), np.flatnonzero(~truth)
    drawn = np.hstack([random.choice(side, (RESAMPLES, len(side))) for side in classes])
    fitted = [fit(scores[cases], truth[cases], targets) for cases in drawn]
    return np.asarray(np.percentile(fitted, [2.5, 97.5], axis=0).T)


def cross_validated(scores: Floats, truth: Truth, targets: Targets) -> Truth:
    """Classify each patient by each rule, with a cutoff fitted to the other folds."""
    order = np.random.default_rng(0).permutation(len(scores))
    by_class = order[np.argsort(truth[order], kind="stable")]
    folds = np.argsort(by_class) % FOLDS
    thresholds = [fit(scores[folds != n], truth[folds != n], targets) for n in range(FOLDS)]
    return np.asarray(scores > np.transpose(thresholds)[:, folds])


def score(calls: Truth, at_cutoff: Truth, truth: Truth) -> Table:
    """Compute the rates of `calls`, with intervals widened to span those of `at_cutoff`.

    Folds differ in their cutoff, so the intervals of cross-validated calls alone are too narrow.
    """
    table, other = score_calls(calls, truth), score_calls(at_cutoff, truth)
    wider = {}
    for name in RATES:
        rate, other_rate = getattr(table, name), getattr(other, name)
        if rate and other_rate:
            span = {"low": min(rate.low, other_rate.low), "high": max(rate.high, other_rate.high)}
            wider[name] = rate.model_copy(update=span)
    return table.model_copy(update=wider)
