"""What a version must show before it becomes the champion."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from corvet.domain.protocol import Protocol
from corvet.evaluation.contest import Contest
from corvet.evaluation.results import EVALUATION_FILE, PART_PREFIXES, Evaluation, Scores
from corvet.inference.card import ModelCard, part_folders
from corvet.study.params import PromoteParams


class Check(NamedTuple):
    name: str
    passed: bool
    detail: str


def own_checks(release: Path, limits: PromoteParams) -> Iterator[Check]:
    """On the figures that the version was released with."""
    for prefix, folder in zip(PART_PREFIXES, part_folders(release), strict=False):
        evaluation = Evaluation.from_json(folder / EVALUATION_FILE)
        for check in _checks(evaluation, ModelCard.load(folder).protocol, limits):
            yield check._replace(name=prefix + check.name)


def _checks(evaluation: Evaluation, protocol: Protocol, limits: PromoteParams) -> Iterator[Check]:
    audit, tested = evaluation.audit, evaluation.headline == "test"
    scores = evaluation.cohorts.get(
        evaluation.headline or "", Scores(images=1, patients=0, refused=1)
    )
    most = limits.error_limit(protocol)

    def within(name: str, what: str, value: float | None, share: float) -> Check:
        if value is None or most is None:
            return Check(name, False, "no limit is set" if most is None else f"no {what} is known")
        detail = f"{what} {protocol.text(value)}, limit {protocol.text(share * most)}"
        return Check(name, abs(value) <= share * most, detail)

    yield Check("audit", audit.outcome == "passed", " ".join(audit.reasons))
    count, least = scores.patients * tested, limits.min_patients
    yield Check("test", count >= least, f"{count} test patients, least {least}")
    yield within("error", "mean absolute error", scores.mae, 1)
    yield within(
        "bias", "bias", scores.agreement.bias if scores.agreement else None, limits.max_bias
    )
    if (held := scores.coverage) is None:
        yield Check("coverage", False, "no interval was scored on patients who did not fit it")
    else:
        detail = f"the interval holds {held:.1%}, least {limits.min_coverage:.1%}"
        yield Check("coverage", held >= limits.min_coverage, detail)
    detail = f"{scores.refusal_rate:.1%} given no number, limit {limits.max_refusal_rate:.1%}"
    yield Check("refusals", scores.refusal_rate <= limits.max_refusal_rate, detail)
    if judged := [one for one in scores.subgroups if one.patients >= limits.min_patients]:
        worst = max(judged, key=lambda one: float("inf") if one.mae is None else one.mae)
        what = f"error of the worst ({worst.by} {worst.name})"
        yield within("subgroup", what, worst.mae, limits.max_subgroup_error)
    else:
        yield Check("subgroup", True, f"no subgroup has {limits.min_patients} patients")


def champion_check(found: Contest, protocol: Protocol, limits: PromoteParams) -> Check:
    """It must be shown to be within the margin of the champion, and not be shown to be worse."""
    if not (found.errors and found.difference) or found.patients < limits.min_patients:
        detail = f"{found.patients} test patients are new to both, of {limits.min_patients} needed"
        return Check("champion", False, detail)
    margin, (low, high) = limits.champion_margin * found.refusal_cost, found.difference
    own, other, least, most, limit = map(protocol.text, (*found.errors, low, high, margin))
    detail = (
        f"error {own} against {other} on {found.patients} patients; "
        f"difference {least} to {most}, limit {limit}"
    )
    return Check("champion", low <= 0 and high <= margin, detail)
