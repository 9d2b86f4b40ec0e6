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
    """Check the figures that the version was released with."""
    for prefix, folder in zip(PART_PREFIXES, part_folders(release), strict=False):
        evaluation = Evaluation.from_json(folder / EVALUATION_FILE)
        for check in _checks(evaluation, ModelCard.load(folder).protocol, limits):
            yield check._replace(name=prefix + check.name)


def _checks(evaluation: Evaluation, protocol: Protocol, limits: PromoteParams) -> Iterator[Check]:
    audit = evaluation.audit
    unscored = Scores(images=1, patients=0, refused=1)
    scores = evaluation.cohorts.get(evaluation.headline or "", unscored)
    limit = limits.error_limit(protocol)

    def within(name: str, what: str, value: float | None, share: float) -> Check:
        if value is None or limit is None:
            return Check(name, False, "no limit is set" if limit is None else f"no {what} is known")
        detail = f"{what} {protocol.text(value)}, limit {protocol.text(share * limit)}"
        return Check(name, abs(value) <= share * limit, detail)

    yield Check("audit", audit.outcome == "passed", " ".join(audit.reasons))
    count = scores.patients if evaluation.headline == "test" else 0
    least = limits.min_patients
    yield Check("test", count >= least, f"{count} test patients, least {least}")
    yield within("error", "mean absolute error", scores.mae, 1)
    bias = scores.agreement.bias if scores.agreement else None
    yield within("bias", "bias", bias, limits.max_bias)
    if scores.coverage is None:
        yield Check("coverage", False, "no interval was scored on patients who did not fit it")
    else:
        detail = f"the interval holds {scores.coverage:.1%}, least {limits.min_coverage:.1%}"
        yield Check("coverage", scores.coverage >= limits.min_coverage, detail)
    detail = f"{scores.refusal_rate:.1%} given no number, limit {limits.max_refusal_rate:.1%}"
    yield Check("refusals", scores.refusal_rate <= limits.max_refusal_rate, detail)
    if judged := [group for group in scores.subgroups if group.patients >= limits.min_patients]:
        worst = max(judged, key=lambda group: float("inf") if group.mae is None else group.mae)
        what = f"error of the worst ({worst.by} {worst.name})"
        yield within("subgroup", what, worst.mae, limits.max_subgroup_error)
    else:
        yield Check("subgroup", True, f"no subgroup has {limits.min_patients} patients")


def champion_check(contest: Contest, protocol: Protocol, limits: PromoteParams) -> Check:
    """Pass a version shown to be within the champion's margin, and not shown to be worse."""
    patients = contest.patients
    if not (contest.errors and contest.difference) or patients < limits.min_patients:
        detail = f"{patients} test patients are new to both, of {limits.min_patients} needed"
        return Check("champion", False, detail)
    margin = limits.champion_margin * contest.refusal_cost
    low, high = contest.difference
    error, champions_error = map(protocol.text, contest.errors)
    detail = (
        f"error {error} against {champions_error} on {patients} patients; "
        f"difference {protocol.text(low)} to {protocol.text(high)}, limit {protocol.text(margin)}"
    )
    return Check("champion", low <= 0 and high <= margin, detail)
