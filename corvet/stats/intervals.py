"""Bound the error to be expected on a new case."""

import numpy as np

from corvet.util.arrays import Floats

# A study has one validation set, so being right on average over many is not enough.
ASSURANCE = 0.8


def error_bound(errors: Floats, level: float) -> float:
    """Find a bound that holds `level` or more of new absolute errors, for 4 validation sets in 5.

    The bound is an order statistic, so it assumes no distribution. With too few errors for that,
    they are taken to be normal.
    """
    from scipy.stats import binom, chi2, norm

    sizes = np.sort(np.abs(errors))
    rank = int(binom.ppf(ASSURANCE, len(sizes), level))
    if rank < len(sizes):
        return float(sizes[rank])
    spread = np.sqrt(np.sum(sizes**2) / chi2.ppf(1 - ASSURANCE, len(sizes)))
    return float(max(sizes[-1], norm.ppf((1 + level) / 2) * spread))
