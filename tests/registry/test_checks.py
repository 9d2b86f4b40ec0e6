"""Each threshold of promotion, from both sides, at the limits that a new study has."""

import pytest

from corvet.audit.verdict import Verdict
from corvet.domain.recipe import from_preset
from corvet.evaluation.contest import Contest
from corvet.evaluation.results import EVALUATION_FILE, Evaluation, Scores, SubgroupScores
from corvet.inference.card import CARD_FILE, NETWORK_FILE, REGIONS_FOLDER, ModelCard, Training
from corvet.io.protocols.load import load_protocol
from corvet.registry.checks import champion_check, own_checks
from corvet.stats.agreement import bland_altman
from corvet.study.create import TEMPLATES
from corvet.study.params import PromoteParams
from corvet.util.documents import read_yaml
from support import points_with

VHS = load_protocol("vhs")
DEFAULTS = read_yaml(TEMPLATES / "params.yaml")["promote"]


def subgroup(patients, mae):
    return SubgroupScores(
        by="breed", name="pug", patients=patients, refused=0, mae=mae, interval=None
    )


def write_part(folder, kind="points", *, audit="passed", cohort="test", bias=0, **changes):
    """A released model's records. As they stand, they pass every check."""
    figures = {"images": 100, "patients": 90, "refused": 0, "mae": 0.1, "coverage": 0.9}
    agreement = None if bias is None else bland_altman([9, 10], [9 + bias, 10 + bias])
    protocol, preset = VHS.only(kind), "heatmap" if kind == "points" else "masks"
    Evaluation(
        synthetic=True,
        index=protocol.main_index,
        audit=Verdict(outcome=audit),
        interval=None,
        youden_threshold=None,
        cohorts={cohort: Scores(**figures | changes, agreement=agreement)} if cohort else {},
        headline=cohort,
        notes=[],
        images=[],
    ).save(folder / EVALUATION_FILE)
    ModelCard(
        protocol=protocol,
        synthetic=True,
        size=320,
        zoom=None,
        template=points_with(10)[: 6 if kind == "points" else 8].tolist(),
        training=Training(recipe=from_preset({"preset": preset}), images=[], unread=[]),
    ).save(folder / CARD_FILE)
    (folder / NETWORK_FILE).touch()


def failed(release, **limits):
    checks = own_checks(release, PromoteParams(**DEFAULTS | limits))
    return [check.name for check in checks if not check.passed]


@pytest.mark.parametrize(
    ("name", "passing", "failing"),
    [
        ("audit", {"audit": "passed"}, {"audit": "unaudited"}),
        ("test", {"patients": 10}, {"patients": 9}),
        ("test", {"cohort": "test"}, {"cohort": "val"}),
        ("error", {"mae": 0.5}, {"mae": 0.501}),
        ("error", {"mae": 0}, {"mae": None}),
        ("bias", {"bias": 0.25}, {"bias": 0.251}),
        ("bias", {"bias": -0.25}, {"bias": -0.251}),
        ("bias", {"bias": 0}, {"bias": None}),
        ("coverage", {"coverage": 0.8}, {"coverage": 0.799}),
        ("coverage", {"coverage": 1}, {"coverage": None}),
        ("refusals", {"refused": 10}, {"refused": 11}),
        ("subgroup", {"subgroups": [subgroup(10, 0.75)]}, {"subgroups": [subgroup(10, 0.751)]}),
        ("subgroup", {"subgroups": [subgroup(9, 2)]}, {"subgroups": [subgroup(10, 2)]}),
        (
            "subgroup",
            {"subgroups": [subgroup(80, 0.1), subgroup(9, None)]},
            {"subgroups": [subgroup(80, 0.1), subgroup(10, None)]},  # all of them were refused
        ),
    ],
)
def test_a_check_passes_at_its_limit_and_fails_alone_past_it(tmp_path, name, passing, failing):
    write_part(tmp_path, **passing)
    assert failed(tmp_path) == []
    write_part(tmp_path, **failing)
    assert failed(tmp_path) == [name]


@pytest.mark.parametrize(
    ("limits", "names"),
    [
        ({"max_index_error": {"vhs": 0.39}}, ["error", "bias", "subgroup"]),
        ({"max_bias": 0.39}, ["bias"]),
        ({"max_subgroup_error": 1.1}, ["subgroup"]),
        ({"min_coverage": 0.91}, ["coverage"]),
        ({"max_refusal_rate": 0.04}, ["refusals"]),
        ({"min_patients": 91}, ["test"]),
    ],
)
def test_each_setting_moves_its_own_limit(tmp_path, limits, names):
    write_part(tmp_path, mae=0.4, bias=0.2, refused=5, subgroups=[subgroup(20, 0.6)])
    assert (failed(tmp_path), failed(tmp_path, **limits)) == ([], names)


def test_a_model_that_was_scored_on_nobody_fails(tmp_path):
    write_part(tmp_path, cohort=None)
    assert failed(tmp_path) == ["test", "error", "bias", "coverage", "refusals"]


def test_the_regions_are_judged_apart_by_their_own_index(tmp_path):
    write_part(tmp_path)
    write_part(tmp_path / REGIONS_FOLDER, "regions", mae=20)
    assert failed(tmp_path, max_index_error={"ahvi3": 20}) == []
    assert failed(tmp_path, max_index_error={"ahvi3": 19}) == ["regions_error"]


@pytest.mark.parametrize(
    ("patients", "difference", "limits", "passes"),
    [
        (10, (-0.2, 0.05), {}, True),
        (10, (-0.2, 0.051), {}, False),  # it may be worse by more than the margin
        (10, (-0.2, 0.051), {"champion_margin": 0.11}, True),
        (10, (0, 0.02), {}, True),
        (10, (0.001, 0.02), {}, False),  # it is shown to be worse, if only by a little
        (9, (-0.3, -0.2), {}, False),
        (9, (-0.3, -0.2), {"min_patients": 9}, True),
        (10, None, {}, False),
    ],
)
def test_a_candidate_must_be_no_worse_than_the_champion(patients, difference, limits, passes):
    contest = Contest(
        index="vhs", patients=patients, refusal_cost=0.5, errors=(0.3, 0.3), difference=difference
    )
    assert champion_check(contest, VHS, PromoteParams(**DEFAULTS | limits)).passed == passes
