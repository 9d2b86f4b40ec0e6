"""Where a study stands, and what to do next."""

from collections import Counter
from typing import Literal

from corvet.documents import Document
from corvet.errors import CorvetError
from corvet.labels.consensus import Labels
from corvet.labels.gate import Verdict
from corvet.registry.records import Registration, is_lost
from corvet.study import guidance
from corvet.study.failure import last_failure
from corvet.study.folder import Study
from corvet.study.freshness import check_pulled, stale_stages
from corvet.study.inbox import scan
from corvet.study.locks import is_running
from corvet.study.manifest import Manifest
from corvet.study.splitting import Splits, linked_patients
from corvet.study.stamps import stamps
from corvet.study.store import open_store, problems

State = Literal[
    "empty", "awaiting_review", "agreement_failed", "failed", "stale", "running", "registered"
]


class Remark(Document):
    file: str
    reason: str


class Status(Document):
    state: State
    images: int
    patients: int
    labelled: int
    disputed: int
    rejected: int
    linked_patients: int
    splits: dict[str, int]
    synthetic: bool
    refused: list[Remark]
    notes: list[Remark]
    next: list[str]


def status(study: Study) -> Status:
    manifest, labels = Manifest.load(study.manifest), Labels.load(study.labels)
    splits = Splits.load(study.splits)
    try:
        state, advice = _state(
            study, manifest, first=not any(map(manifest.learnable, labels.images))
        )
    except CorvetError as error:
        state, advice = "failed", [str(error)]
    with open_store(study) as store:
        found = problems(store)
    return Status(
        state=state,
        images=len(manifest.images),
        patients=len(manifest.patients()),
        labelled=len(labels.images),
        disputed=labels.disputed,
        rejected=len(labels.rejected),
        linked_patients=len(linked_patients(splits, manifest)),
        splits=dict(sorted(Counter(splits.of(one, manifest) for one in manifest.images).items())),
        synthetic=manifest.synthetic,
        refused=[Remark(file=one.file, reason=one.reason) for one in found if one.refused],
        notes=[Remark(file=one.file, reason=one.reason) for one in found if not one.refused],
        next=advice,
    )


def _state(study: Study, manifest: Manifest, *, first: bool) -> tuple[State, list[str]]:
    if is_running(study):
        return "running", ["A run is at work."]
    check_pulled(study)
    with open_store(study) as store:
        inbox = scan(study, store)
    present = stamps(study, inbox)
    verdict, failure = Verdict.load(study.verdict), last_failure(study)
    if failure and failure.applies(study, present):
        if failure.stage == "gate" and verdict.outcome == "failed":
            return "agreement_failed", verdict.reasons
        return "failed", [f"{failure.stage} failed: {failure.message}"]
    stale = stale_stages(study, present) or ["register"] * is_lost(study)
    if not (stale or study.worksheets.exists()):
        stale = ["prelabel"]
    if not manifest.images and not (inbox and stale):
        return "empty", [guidance.ADD_IMAGES]
    if stale:
        return "stale", [f"Use `corvet run`. Out of date: {', '.join(stale)}."]
    if not verdict.open:
        return "awaiting_review", [*verdict.reasons, guidance.how_to_read(study, first=first)]
    return "registered", guidance.after_release(
        study, verdict, Registration.load(study.registration)
    )
