"""Cutoffs fitted to a reference standard, and how to judge them on those who fitted them."""

from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from corvet.arrays import Floats
from corvet.stats.roc import best_threshold, midway

Rule = Literal["youden", "rule_out", "rule_in"]
RULES: tuple[Rule, ...] = get_args(Rule)
Truth = NDArray[np.bool_]

MIN_TO_FIT = 10  # patients of each class
RESAMPLES = 1000
FOLDS = 10


class Targets(NamedTuple):
    sensitivity: float  # of a rule-out cutoff
    specificity: float  # of a rule-in cutoff


def fit(scores: Floats, truth: Truth, targets: Targets) -> Floats:
    """A threshold for each of RULES. Those that rule out and in never cross Youden's."""
    positives, negatives = np.sort(scores[truth]), np.sort(scores[~truth])
    levels = np.unique(scores)
    youden = best_threshold(positives, negatives)
    # The lowest positive that must be found, and the highest negative that must be cleared.
    needed = positives[_spare(positives, targets.sensitivity)]
    cleared = negatives[-1 - _spare(negatives, targets.specificity)]
    below, above = levels[levels < needed][-1:], levels[levels > cleared][:1]
    rule_out = midway(below[0], needed) if len(below) else np.nextafter(needed, -np.inf)
    rule_in = midway(cleared, above[0]) if len(above) else cleared
    return np.array([youden, min(rule_out, youden), max(rule_in, youden)])


def _spare(cases: Floats, rate: float) -> int:
    return int(round(len(cases) * (1 - rate), 9))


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
