"""Measure how well readers agree on classes."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from corvet.stats.agreement import MIN_IMAGES, Ratings
from corvet.util.arrays import Floats
from corvet.util.documents import Document


class Kappa(Document):
    """Cohen's kappa, with linear weights and its large-sample 95% interval."""

    a: str
    b: str
    n: int
    same: float  # the share of images that both put in one class
    kappa: float
    low: float
    high: float


def kappas(ratings: Ratings, classify: Callable[[Floats], np.ndarray]) -> Iterator[Kappa]:
    """Yield the kappa of each pair of readers who use more than one class."""
    for a, b in combinations(sorted(ratings), 2):
        images = ratings[a].keys() & ratings[b].keys()
        classes = classify(
            np.array([[ratings[reader][image] for image in images] for reader in (a, b)])
        )
        if len(images) < MIN_IMAGES or not np.ptp(classes):
            continue
        from statsmodels.stats.inter_rater import cohens_kappa

        table = np.zeros((classes.max() + 1,) * 2)
        np.add.at(table, tuple(classes), 1)
        with np.errstate(all="ignore"):  # a variance of zero may round to just under it
            fit = cohens_kappa(table, wt="linear")
        low, high = np.nan_to_num([fit.kappa_low, fit.kappa_upp], nan=fit.kappa).clip(-1, 1)
        same = np.trace(table) / len(images)
        yield Kappa(a=a, b=b, n=len(images), same=same, kappa=fit.kappa, low=low, high=high)
