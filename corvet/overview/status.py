"""Where a study stands, and what to do next."""

from dataclasses import dataclass
from typing import Literal

from corvet.documents import Document
from corvet.errors import CorvetError
from corvet.labels.verdict import Verdict
from corvet.overview import guidance
from corvet.overview.lost import lost_outputs
from corvet.overview.tally import Tally, tally
from corvet.registry.records import Registration
from corvet.study.failure import last_failure
from corvet.study.folder import Study
from corvet.study.freshness import check_pulled, stale_stages
from corvet.study.inbox import scan
from corvet.study.locks import is_running
from corvet.study.stamps import stamps
from corvet.study.store import open_store, problems

State = Literal[
    "empty", "awaiting_review", "agreement_failed", "failed", "stale", "running", "registered"
]


@dataclass(frozen=True, slots=True)
class Remark:
    file: str
    reason: str


class Status(Document):
    state: State
    images: int
    patients: int
    labelled: int
    disputed: int
    miscounted: int  # of the disputed
    rejected: int
    linked_patients: int
    splits: dict[str, int]
    synthetic: bool
    refused: list[Remark]
    notes: list[Remark]
    next: list[str]


def status(study: Study) -> Status:
    counts = tally(study)
    try:
        state, advice = _state(study, counts)
    except CorvetError as error:
        state, advice = "failed", [str(error)]
    with open_store(study) as store:
        found = problems(store)
    return Status(
        state=state,
        **counts.model_dump(include=set(Status.model_fields)),
        refused=[Remark(file=one.file, reason=one.reason) for one in found if one.refused],
        notes=[Remark(file=one.file, reason=one.reason) for one in found if not one.refused],
        next=advice,
    )


def _state(study: Study, counts: Tally) -> tuple[State, list[str]]:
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
    stale = stale_stages(study, present) or list(lost_outputs(study))
    if not counts.images and not (inbox and stale):
        return "empty", [guidance.ADD_IMAGES]
    if stale:
        return "stale", [f"Use `corvet run`. Out of date: {', '.join(stale)}."]
    recount = guidance.how_to_recount(counts)
    if not verdict.open:
        how = guidance.how_to_read(study, first=not counts.can_learn)
        short = guidance.still_to_read(study, counts)
        return "awaiting_review", [*verdict.reasons, *recount, *short, how]
    registration = Registration.load(study.registration)
    return "registered", [*recount, *guidance.after_release(study, verdict, registration, counts)]
