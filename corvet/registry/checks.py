"""What a version must show before it becomes the champion."""

from pathlib import Path
from typing import NamedTuple

from corvet.evaluation.results import EVALUATION_FILE, PART_PREFIXES, Evaluation
from corvet.measure.card import ModelCard, part_folders
from corvet.protocol.model import Protocol
from corvet.study.params import PromoteParams


class Check(NamedTuple):
    name: str
    passed: bool
    detail: str


def run_checks(release: Path, limits: PromoteParams) -> list[Check]:
    checks = []
    for prefix, folder in zip(PART_PREFIXES, part_folders(release), strict=False):
        evaluation = Evaluation.from_json(folder / EVALUATION_FILE)
        found = _checks(evaluation, ModelCard.load(folder).protocol, limits)
        checks += [check._replace(name=prefix + check.name) for check in found]
        limits = limits.model_copy(update={"max_index_error": None})  # it is in the first's units
    return checks


def _checks(evaluation: Evaluation, protocol: Protocol, limits: PromoteParams) -> list[Check]:
    audit, tested = evaluation.audit, evaluation.headline == "test"
    scores = evaluation.cohorts.get(evaluation.headline or "")
    mae = scores.mae if scores else None
    most = limits.max_index_error or protocol.main.bias_tolerance
    if mae is None or most is None:
        cause = "no held-out image was measured" if mae is None else "no limit is set"
        error = Check("error", False, cause)
    else:
        detail = f"mean absolute error {protocol.text(mae)} on {evaluation.headline}, limit {most}"
        error = Check("error", mae <= most, detail)
    refusals = scores.refusal_rate if scores else 1.0
    return [
        Check("audit", audit.outcome == "passed", " ".join(audit.reasons)),
        Check("test", tested, f"{scores.patients if scores and tested else 'no'} test patients"),
        error,
        Check(
            "refusals",
            refusals <= limits.max_refusal_rate,
            f"{refusals:.1%} of images given no number, limit {limits.max_refusal_rate:.1%}",
        ),
    ]
