import numpy as np
import pytest

from corvet.audit.agreement import audit
from corvet.audit.gate import judge
from corvet.domain.read import Read, named
from corvet.io.protocols.load import load_protocol
from corvet.labelling.consensus import consensus
from corvet.study.params import GateParams
from support import points_with

VHS = load_protocol("vhs").only("points")
RULES = GateParams(min_labels=20, min_icc=0.75, min_images=30)
TRUTH = np.random.default_rng(0).normal(10, 1.2, 200)


def reads(reader, images, *, bias=0.0, noise=0.1, shown="nothing"):
    errors = np.random.default_rng(list(reader.encode())).normal(bias, noise, len(TRUTH))
    return [
        Read(
            image=f"i{n}",
            reader=reader,
            shown=shown,
            time=None,
            points=named(points_with(TRUTH[n] + errors[n]), VHS),
        )
        for n in images
    ]


def verdict(found, *, rounds=(), excluded=None):
    numbered = [read.model_copy(update={"number": n}) for n, read in enumerate(found, 1)]
    result = audit(numbered, VHS, round_starts=list(rounds), excluded=excluded or {})
    labels = consensus([read for read in numbered if read.reader not in (excluded or {})], VHS)
    return judge(result, VHS.main, RULES, list(labels.points.values()))


FORTY = range(40)
ANA = reads("ana", FORTY)
# A third reader of images 40 to 57 shares nine with each.
SPREAD = reads("ana", range(49)) + reads("bo", [*FORTY, *range(49, 58)])


@pytest.mark.parametrize(
    ("found", "outcome", "reason"),
    [
        ([], "waiting", "there are 0"),
        (ANA[:3] + reads("bo", range(3), noise=3), "waiting", "2 more are disputed"),
        (ANA, "unaudited", "there are 0"),
        (ANA + reads("bo", range(29)), "unaudited", "there are 29"),
        (ANA + reads("bo", FORTY), "passed", "on 40 images"),
        (ANA + reads("bo", FORTY) + reads("cy", range(3)), "passed", "on 40 images"),
        (
            ANA + reads("bo", FORTY) + reads("cy", range(35, 99)),
            "unaudited",
            "59 labels rest on cy",
        ),
        (SPREAD + reads("cy", [*range(40, 58), *range(80, 99)], bias=2), "failed", "cy reads VHS"),
        (SPREAD + reads("cy", [*range(40, 58), *range(80, 99)]), "unaudited", "rest on cy"),
        (ANA + reads("bo", FORTY, noise=0.65), "unaudited", "lower bound is under"),
        (ANA + reads("bo", FORTY, noise=1.5), "failed", "readers disagree on VHS"),
        (ANA[:12] + reads("bo", range(12), noise=2), "failed", "readers disagree on VHS"),
        (ANA + reads("bo", FORTY, bias=-0.6, noise=0), "failed", "higher than bo"),
        (ANA + reads("bo", FORTY) + reads("cy", range(12), noise=2), "failed", "and cy disagree"),
    ],
)
def test_outcome(found, outcome, reason):
    result = verdict(found)
    assert (result.outcome, reason in " ".join(result.reasons)) == (outcome, True), result


def test_accepting_the_same_prelabels_passes_no_audit():
    same = [r for name in "ab" for r in reads(name, FORTY, noise=0, shown="prelabel")]
    assert verdict(same).outcome == "unaudited"


@pytest.mark.parametrize("name", ["unnamed", "bo"])
def test_a_copy_under_another_name_is_no_second_opinion(name):
    copies = [read.model_copy(update={"reader": name}) for read in ANA]
    assert verdict(copies + ANA).outcome == "unaudited"


def test_assisted_reads_hide_no_blind_disagreement():
    same = [r for name in "ab" for r in reads(name, range(12, 200), noise=0, shown="prelabel")]
    assert (
        verdict(same + reads("a", range(12)) + reads("b", range(12), noise=2)).outcome == "failed"
    )


def test_only_a_recorded_way_gets_past_a_failure():
    failed = ANA + reads("bo", FORTY, bias=1)
    assert "after_read: 80" in verdict(failed).reasons[-1]
    again = reads("ana", FORTY, noise=0.11) + reads("bo", FORTY)
    assert verdict(failed + again).outcome == "failed"
    assert verdict(failed, rounds=[80]).outcome == "waiting"
    assert verdict(failed + again, rounds=[80]).outcome == "passed"
    others = reads("ana", range(40, 80)) + reads("bo", range(40, 80))
    assert "40 labels rest on reads from before" in verdict(failed + others, rounds=[80]).reasons[0]
    without = verdict(failed, excluded={"bo": "miscounts"})
    assert (without.outcome, without.excluded) == ("unaudited", {"bo": "miscounts"})


def test_readers_who_take_turns_pass_by_the_one_way_icc():
    turns = [reads(name, [n for n in range(45) if n % 3 != k]) for k, name in enumerate("abc")]
    result = verdict([read for own in turns for read in own])
    assert (result.outcome, result.images > 40, result.reasons[0][:8]) == (
        "passed",
        True,
        "ICC(1,1)",
    )
