"""Where a study stands, and what to do next."""

from typing import Literal

from corvet.audit.verdict import Verdict
from corvet.errors import CorvetError, Problem
from corvet.ingest.inbox import scan
from corvet.registry.records import Registration
from corvet.status import guidance
from corvet.status.counts import Counts, study_counts
from corvet.status.lost import lost_outputs
from corvet.study.failure import last_failure
from corvet.study.film_vault import FilmVault
from corvet.study.folder import Study
from corvet.study.freshness import stale_stages
from corvet.study.locks import is_running
from corvet.study.safekeeping import check_pulled
from corvet.study.stamps import stamps
from corvet.study.store import open_store
from corvet.util.documents import Document

State = Literal[
    "empty", "awaiting_review", "agreement_failed", "failed", "stale", "running", "registered"
]


class Status(Document):
    state: State
    images: int
    patients: int
    visits: int
    labelled: int
    disputed: int
    miscounted: int  # of the disputed
    rejected: int
    linked_patients: int
    splits: dict[str, int]
    to_read: dict[str, int]  # films, by the reason that they need a reader
    synthetic: bool
    refused: list[Problem]
    notes: list[Problem]
    next: list[str]


def status(study: Study) -> Status:
    counts = study_counts(study)
    try:
        state, advice = _state(study, counts)
    except CorvetError as error:
        state, advice = "failed", [str(error)]
    with open_store(study) as store:
        problems = store.problems()
    return Status(
        state=state,
        **counts.model_dump(include=set(Status.model_fields)),
        refused=[problem for problem in problems if problem.refused],
        notes=[problem for problem in problems if not problem.refused],
        next=advice,
    )


def why_outdated(study: Study) -> str | None:
    """What must be done before the registered candidate stands for the study as it is."""
    current = status(study)
    return None if current.state == "registered" else current.next[0]


def _state(study: Study, counts: Counts) -> tuple[State, list[str]]:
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
    if not counts.images and not (inbox and stale) and not FilmVault(study).missing():
        return "empty", [guidance.ADD_IMAGES]
    if stale:
        return "stale", [f"Use `corvet run`. Out of date: {', '.join(stale)}."]
    to_read, recount = guidance.left_to_read(counts), guidance.how_to_recount(counts)
    if not verdict.open:
        how = guidance.how_to_read(study, first=not counts.can_learn)
        short = guidance.still_to_read(study, counts)
        return "awaiting_review", [*verdict.reasons, *to_read, *recount, *short, how]
    registration = Registration.load(study.registration)
    *standing, advice = guidance.after_release(study, verdict, registration, counts)
    return "registered", [*recount, *standing, *to_read, advice]
