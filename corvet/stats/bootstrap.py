"""Bootstrap the interval of a mean over films, where a patient's films are not independent."""

from collections.abc import Sequence

import numpy as np

from corvet.util.arrays import Floats

SAMPLES = 2000


def mean_by_patient(values: Floats, patients: Sequence[str], level: float) -> tuple[float, float]:
    """Compute the mean's percentile interval, resampling patients with all their films."""
    _, owner = np.unique(patients, return_inverse=True)
    sums, counts = np.bincount(owner, values), np.bincount(owner)
    random = np.random.default_rng(0)
    draws = (random.integers(len(sums), size=len(sums)) for _ in range(SAMPLES))
    means = [sums[drawn].sum() / counts[drawn].sum() for drawn in draws]
    low, high = np.quantile(means, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
