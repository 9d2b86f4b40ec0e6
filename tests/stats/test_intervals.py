import numpy as np
import pytest
from scipy.stats import norm, t

from corvet.stats.intervals import error_bound


@pytest.mark.parametrize(
    ("law", "patients"), [(norm, 1), (norm, 8), (norm, 15), (t(2), 16), (t(2), 40), (t(2), 200)]
)
def test_four_validation_sets_in_five_give_a_bound_that_covers_as_stated(law, patients):
    sets = law.rvs(size=(500, patients), random_state=0)
    coverage = 2 * law.cdf([error_bound(errors, 0.9) for errors in sets]) - 1
    assert 0.76 <= np.mean(coverage >= 0.9) <= 0.94
