import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corvet.errors import CorvetError
from corvet.io.images import spaces
from corvet.io.protocols.load import BUILT_IN, load_protocol
from support import points_with

VHS = load_protocol("vhs")
seeds = st.integers(0, 2**32)


def test_vhs_counts_both_axes_in_vertebrae():
    points = np.array([[0, 0], [30, 40], [0, 0], [0, 45], [5, 5], [65, 5]], float)
    assert VHS.measure(points) == {"vhs": pytest.approx(9.5)}
    assert VHS.unit(points) == pytest.approx(10)


@given(st.floats(0, 360), st.floats(0.1, 10), st.booleans())
def test_vhs_ignores_turning_scaling_and_mirroring(degrees, scale, mirrored):
    linear = scale * spaces.turn(degrees) @ (spaces.MIRROR if mirrored else np.eye(2))
    assert VHS.measure(points_with(10.7) @ linear + 50)["vhs"] == pytest.approx(10.7)


@given(seeds, st.booleans())
def test_squaring_moves_only_the_short_axis_and_keeps_its_middle(seed, horizontal):
    points = np.random.default_rng(seed).uniform(0, 500, (6, 2))
    if horizontal:
        points[1, 1] = points[0, 1]
    a, b, c, d, *_ = squared = VHS.squared(points)
    assert (b - a) @ (d - c) == pytest.approx(0, abs=1e-6)
    assert c + d == pytest.approx(points[2] + points[3])
    assert (squared[[0, 1, 4, 5]] == points[[0, 1, 4, 5]]).all()


def test_a_short_axis_drawn_backwards_is_put_in_order():
    points = points_with(10)
    assert (VHS.ordered(points[[0, 1, 3, 2, 4, 5]]) == points).all()


def test_both_ends_of_normal_are_normal():
    values = np.array([8.19, 8.2, 10, 10 + 2e-15, 10.01])
    assert VHS.main.classes.number(values).tolist() == [0, 1, 1, 1, 2]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("over: [[t4_cranial,", "over: [[t3_cranial,", "must join two of"),
        ("{value: 10}", "{value: 7}", "rising order"),
        ("bias_tolerance", "bias_tolerence", "Did you mean bias_tolerance"),
        ("format: 1", "format: 2", "Upgrade"),
    ],
)
def test_a_faulty_protocol_names_file_and_fault(tmp_path, old, new, message):
    (path := tmp_path / "own.yaml").write_text(BUILT_IN["vhs"].read_text().replace(old, new))
    with pytest.raises(CorvetError, match=f"own.yaml.*{message}"):
        load_protocol(str(path))


def test_an_extension_changes_one_key_of_an_index_and_a_whole_endpoint(tmp_path):
    text = "extends: vhs\nindices: {vhs: {bias_tolerance: 0.3}}\nendpoints: {both: {la_ao: 1.5}}\n"
    (path := tmp_path / "own.yaml").write_text(text)
    own = load_protocol(str(path))
    assert (own.main.bias_tolerance, own.main.scale, own.endpoints["both"]) == (
        0.3,
        6,
        {"la_ao": 1.5},
    )
