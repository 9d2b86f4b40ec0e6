import numpy as np
import pytest

from corvet.stats.intervals import error_bound


@pytest.mark.parametrize("patients", [1, 3, 8, 9, 20, 200])
def test_the_bound_holds_a_new_error_as_often_as_stated(patients):
    errors = np.random.default_rng(0).normal(0, 0.3, (3000, patients + 1))
    held = np.mean([abs(row[0]) <= error_bound(row[1:], 0.9) for row in errors])
    assert 0.88 <= held <= 0.93
