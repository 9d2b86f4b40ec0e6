"""How far a new case's error can be expected to reach."""

import math

import numpy as np

from corvet.arrays import Floats


def error_bound(errors: Floats, level: float) -> float:
    """A bound that holds a new absolute error with probability `level`, by split conformal.

    With too few errors for that, it assumes that they are normal and widens by Student's t.
    """
    sizes = np.sort(np.abs(errors))
    rank = math.ceil(round((len(sizes) + 1) * level, 9))
    if rank <= len(sizes):
        return float(sizes[rank - 1])
    from scipy.special import stdtrit

    return float(max(sizes[-1], stdtrit(len(sizes), (1 + level) / 2) * np.sqrt(np.mean(sizes**2))))
