import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corvet.errors import CorvetError
from corvet.stats.agreement import Agreement, agreement, bland_altman


def rated(images, offset=0.0):
    return {f"image {number}": 9 + number / 7 + offset for number in images}


def test_bland_altman_is_second_minus_first():
    expected = {"n": 3, "bias": 2, "sd": 1, "low": 0.04, "high": 3.96}
    assert bland_altman([1, 1, 1], [2, 3, 4]).model_dump() == pytest.approx(expected)


def test_a_sparse_reader_does_not_cost_the_images():
    result = agreement(
        {"cy": rated(range(3)), "bob": rated(range(30), 0.5), "ann": rated(range(31))}
        | {"dee": rated([99]), "eve": {}}
    )
    assert (result.n, result.readers, result.uncompared) == (30, ("ann", "bob"), ("dee",))
    assert "leaves out cy (3 rated), dee (1 rated), 2 of the 32 images" in result.message
    assert [(pair.a, pair.b, pair.n) for pair in result.pairs] == [
        ("ann", "bob", 30),
        ("ann", "cy", 3),
        ("bob", "cy", 3),
    ]
    assert result.pairs[0].icc == result.icc["ICC(A,1)"]
    assert result.pairs[0].bland_altman.bias == pytest.approx(0.5)
    assert Agreement.model_validate_json(result.model_dump_json()) == result


@settings(max_examples=20)
@given(st.lists(st.sets(st.integers(0, 9), min_size=3), min_size=2, max_size=6))
def test_the_block_holds_the_most_ratings(sets):
    groups = (group for size in range(2, 7) for group in combinations(sets, size))
    sizes = [(len(group), len(set.intersection(*group))) for group in groups]
    result = agreement({f"r{number}": rated(images) for number, images in enumerate(sets)})
    assert result.n * len(result.readers) == max((k * n for k, n in sizes if n >= 3), default=0)


@pytest.mark.parametrize(
    ("ratings", "message"),
    [
        ({}, "two or more readers"),
        ({"a": rated(range(5))}, "two or more readers"),
        ({"a": rated(range(5)), "b": rated(range(3, 9))}, "3 or more images"),
        ({"a": dict.fromkeys("xyz", 9.0), "b": dict.fromkeys("xyz", 9.0)}, "constant"),
    ],
)
def test_no_icc_is_explained(ratings, message):
    result = agreement(ratings)
    assert (result.n, result.icc) == (0, {})
    assert message in result.message
    assert all(pair.icc is None for pair in result.pairs)


def test_missing_values_are_refused():
    with pytest.raises(CorvetError, match="not a finite number"):
        agreement({"a": {"x": np.nan}})
    with pytest.raises(CorvetError, match="2 or more pairs"):
        bland_altman([1], [2])


def test_result_types_import_without_the_slow_libraries():
    code = "import sys, corvet.stats.agreement, corvet.evaluation.roc_table; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"pandas", "scipy", "pingouin", "sklearn", "openpyxl"}
