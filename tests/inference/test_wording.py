import pytest

from corvet.inference.wording import value_text
from corvet.io.protocols.load import load_protocol


@pytest.mark.parametrize(
    ("value", "text"), [(11.2345, "11.23"), (11.497, "11.497"), (10.5004, "10.5004")]
)
def test_rounding_never_carries_a_value_over_a_cutoff(value, text):
    assert value_text(value, "vhs", load_protocol("vhs")) == text
