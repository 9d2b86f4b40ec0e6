"""Shapes of known size, measured from their masks."""

import numpy as np
import pytest
from pydantic import ValidationError

from corvet.domain.protocol import Protocol
from corvet.io.images.outlines import of_mask, simplified
from corvet.io.protocols.load import load_protocol
from support import box, ellipse, inside

VHS, CTR = load_protocol("vhs"), load_protocol("ctr")
SHAPE = (400, 500)
HEART = inside(ellipse([260.2, 250.6], [90, 120]), SHAPE)
AREA = np.pi * 90 * 120


def sizes(protocol, masks):
    masks = (np.ascontiguousarray(mask) for mask in masks)
    traced = (simplified(of_mask(mask)[0]) for mask in masks)
    return protocol.sizes(dict(zip(protocol.regions, traced, strict=True)))


@pytest.mark.parametrize("degrees", range(0, 180, 7))
def test_sizes_are_right_at_any_rotation_of_t4(degrees):
    found = sizes(VHS, [HEART, inside(box([190.3, 60.4], 48, 30, degrees), SHAPE)])
    assert (found["A"], found["L"]) == pytest.approx((AREA, 240), rel=0.003)
    assert found["T"] == pytest.approx(48, abs=1)  # the mask itself is rounded to pixels


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("side", [1, -1])
def test_the_film_is_stood_upright_first(turns, side):
    masks = HEART, inside(box([150, 90], 48, 30, 15), SHAPE)
    found = sizes(VHS, [np.rot90(mask[:, ::side], turns) for mask in masks])
    assert found["L"] == pytest.approx(240, abs=0.5)


def test_only_the_papers_form_depends_on_the_framing():
    found = VHS.measure_sizes({"A": 30000, "L": 200, "T": 40}, (1024, 2000))
    assert found == pytest.approx({"ahvi3": 93.75, "ahvi": 30000 * 200 / 40 / 4})
    doubled = {"A": 120000, "L": 400, "T": 80}
    assert VHS.measure_sizes(doubled, (2048, 4000)) == pytest.approx(found)
    assert VHS.measure_sizes(doubled, (4096, 4000))["ahvi3"] == pytest.approx(93.75)
    assert [VHS.is_scale_free(name) for name in VHS.indices] == [True, True, False]


@pytest.mark.parametrize("turns", [0, 1])
def test_ctr_is_the_hearts_width_over_both_lungs(turns):
    lungs = [inside(box([x, 200.5], 150, 300), SHAPE) for x in (369.5, 129.5)]
    found = sizes(CTR, [np.rot90(mask, turns) for mask in (HEART, *lungs)])
    assert CTR.measure_sizes(found, SHAPE)["ctr"] == pytest.approx(180 / 390, abs=0.002)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"powers": {"heart_depth": 1}}, "uses heart_depth"),
        ({"powers": {}}, "give either"),
        (
            {
                "powers": {"heart_width": 1},
                "clinical_cutoffs": [{"name": "big", "value": 9, "source": ""}],
            },
            "can have no cutoff",
        ),
    ],
)
def test_a_wrong_index_is_refused(change, message):
    written = CTR.model_dump()
    written["indices"]["ctr"] |= change
    with pytest.raises(ValidationError, match=message):
        Protocol.model_validate(written)
