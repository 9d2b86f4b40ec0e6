"""ROC analysis. A higher score means a positive case, and scores are never flipped."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corvet.errors import CorvetError
from corvet.util.arrays import Floats
from corvet.util.documents import Document

MIN_CASES = 2  # of each class: DeLong's variance needs two
Z95 = NormalDist().inv_cdf(0.975)
RATES = ("sensitivity", "specificity", "ppv", "npv", "f1")


class Auc(Document):
    auc: float
    low: float
    high: float


class Cutoff(Document):
    """A case is called positive when its score is above the threshold."""

    threshold: float
    sensitivity: float
    specificity: float


class Proportion(Document):
    """A proportion with Wilson's 95% interval."""

    value: float
    low: float
    high: float


class Table(Document):
    """A confusion matrix and its rates. A rate is None where there is no case to count."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int
    sensitivity: Proportion | None
    specificity: Proportion | None
    ppv: Proportion | None
    npv: Proportion | None
    f1: Proportion | None


class Comparison(Document):
    """A two-sided test. It is None where the AUCs differ but their difference has no variance."""

    z: float | None
    p: float | None


def auc(scores: ArrayLike, truth: ArrayLike, patients: ArrayLike | None = None) -> Auc:
    """Compute the area under the curve, with DeLong's 95% interval clipped to [0, 1]."""
    area, variance = _delong(*_wins(scores, truth), truth, patients)
    reach = Z95 * math.sqrt(variance)
    return Auc(auc=area, low=max(0.0, area - reach), high=min(1.0, area + reach))


def compare(
    a: ArrayLike, b: ArrayLike, truth: ArrayLike, patients: ArrayLike | None = None
) -> Comparison:
    """Run DeLong's paired test of two scores on the same cases. z is positive if `a` is better."""
    positive_a, negative_a = _wins(a, truth)
    positive_b, negative_b = _wins(b, truth)
    difference, variance = _delong(
        positive_a - positive_b, negative_a - negative_b, truth, patients
    )
    if variance == 0:
        return Comparison(z=None, p=None) if difference else Comparison(z=0, p=1)
    z = difference / math.sqrt(variance)
    return Comparison(z=z, p=math.erfc(abs(z) / math.sqrt(2)))


def youden(scores: ArrayLike, truth: ArrayLike) -> Cutoff | None:
    """Find the cutoff with the highest sensitivity plus specificity. None if none beats chance.

    Of equal cutoffs the lowest wins, which misses the fewest positive cases.
    """
    positives, negatives = map(np.sort, _classes(scores, truth))
    threshold = best_threshold(positives, negatives)
    true_positives = int(np.sum(positives > threshold))
    false_positives = int(np.sum(negatives > threshold))
    if true_positives * len(negatives) <= false_positives * len(positives):
        return None
    return Cutoff(
        threshold=threshold,
        sensitivity=true_positives / len(positives),
        specificity=(len(negatives) - false_positives) / len(negatives),
    )


def best_threshold(positives: Floats, negatives: Floats) -> float:
    """Find Youden's threshold from each class's sorted scores."""
    levels = np.union1d(positives, negatives)
    true_positives = len(positives) - np.searchsorted(positives, levels, side="right")
    true_negatives = np.searchsorted(negatives, levels, side="right")
    # Whole numbers, so that rounding never settles a tie.
    merit = true_positives * len(negatives) + true_negatives * len(positives)
    best = int(np.argmax(merit))
    return _midway(levels[best], levels[min(best + 1, len(levels) - 1)])


def score_cutoff(scores: ArrayLike, truth: ArrayLike, threshold: float) -> Table:
    """Score the rule that all above `threshold` is positive, however few the cases."""
    values, positive = _cases(scores, truth)
    return score_calls(values > threshold, positive)


def score_calls(called: NDArray[np.bool_], positive: NDArray[np.bool_]) -> Table:
    true_positives = int(np.sum(called & positive))
    true_negatives = int(np.sum(~called & ~positive))
    positives, negatives = int(np.sum(positive)), int(np.sum(~positive))
    # F1 is 2J / (1 + J), and J is a plain proportion: of the cases that are positive or called so.
    jaccard = wilson(true_positives, int(np.sum(called | positive)))
    f1 = jaccard and Proportion(**{key: 2 * j / (1 + j) for key, j in jaccard})
    return Table(
        true_positives=true_positives,
        false_positives=negatives - true_negatives,
        false_negatives=positives - true_positives,
        true_negatives=true_negatives,
        sensitivity=wilson(true_positives, positives),
        specificity=wilson(true_negatives, negatives),
        ppv=wilson(true_positives, int(np.sum(called))),
        npv=wilson(true_negatives, int(np.sum(~called))),
        f1=f1,
    )


def wilson(successes: float, trials: int) -> Proportion | None:
    if not trials:
        return None
    centre = (successes + Z95**2 / 2) / (trials + Z95**2)
    reach = Z95 * math.sqrt(successes * (1 - successes / trials) + Z95**2 / 4) / (trials + Z95**2)
    return Proportion(
        value=successes / trials,
        low=centre - reach if successes else 0.0,
        high=centre + reach if successes < trials else 1.0,
    )


def curve(scores: ArrayLike, truth: ArrayLike) -> tuple[Floats, Floats]:
    """Return the false and true positive rates, from (0, 0) to (1, 1)."""
    from sklearn.metrics import roc_curve

    positives, negatives = _classes(scores, truth)
    positive = np.repeat([True, False], [len(positives), len(negatives)])
    false_rate, true_rate, _ = roc_curve(positive, np.concatenate([positives, negatives]))
    return false_rate, true_rate


def _cases(scores: ArrayLike, truth: ArrayLike) -> tuple[Floats, NDArray[np.bool_]]:
    values, classes = np.asarray(scores, dtype=float), np.asarray(truth)
    if values.ndim != 1 or values.shape != classes.shape or not np.isfinite(values).all():
        raise CorvetError("ROC analysis needs one finite score for each case.")
    if not np.isin(classes, (0, 1)).all():
        raise CorvetError("ROC analysis needs the truth of each case as 0 or 1.")
    return values, classes.astype(bool)


def _classes(scores: ArrayLike, truth: ArrayLike) -> tuple[Floats, Floats]:
    values, positive = _cases(scores, truth)
    positives, negatives = values[positive], values[~positive]
    if min(len(positives), len(negatives)) < MIN_CASES:
        raise CorvetError(
            f"ROC analysis needs at least {MIN_CASES} positive and {MIN_CASES} negative cases, "
            f"and has {len(positives)} positive and {len(negatives)} negative."
        )
    return positives, negatives


def _wins(scores: ArrayLike, truth: ArrayLike) -> tuple[Floats, Floats]:
    """Count, for each case, the cases of the other class that it is rightly ranked against."""
    positives, negatives = _classes(scores, truth)
    return _count_below(positives, negatives), _count_below(-negatives, -positives)


def _count_below(values: Floats, others: Floats) -> Floats:
    """Count the `others` below each value, a tie as half. Sorting makes DeLong O(n log n)."""
    others = np.sort(others)
    return (np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")) / 2


def _delong(
    positive_wins: Floats, negative_wins: Floats, truth: ArrayLike, patients: ArrayLike | None
) -> tuple[float, float]:
    """Compute the area and its variance, clustering each patient's cases (Obuchowski 1997).

    With one case a patient it is DeLong's. Counts are exact, so a variance of 0 is exactly 0.
    """
    positive = np.asarray(truth, bool)
    if patients is None:
        patients = np.arange(len(positive))
    _, clusters = np.unique(patients, return_inverse=True)
    count = clusters.max() + 1
    pairs = len(positive_wins) * len(negative_wins)
    sums = []
    variance = 0.0
    for wins, members in (
        (positive_wins, clusters[positive]),
        (negative_wins, clusters[~positive]),
    ):
        present = len(np.unique(members))
        if present < MIN_CASES:
            raise CorvetError(f"ROC analysis needs at least {MIN_CASES} patients of each class.")
        sums.append(np.bincount(members, wins - wins.mean(), count))
        variance += present / (present - 1) * float(sums[-1] @ sums[-1])
    variance += 2 * count / (count - 1) * float(sums[0] @ sums[1])
    return float(positive_wins.sum() / pairs), max(0.0, float(variance / pairs**2))


def _midway(below: float, above: float) -> float:
    # Between neighbouring floats the middle can round up, and `above` would not be above it.
    middle = below / 2 + above / 2
    return float(middle if below <= middle < above else below)
