"""What a run tells people who are not at the terminal. It names no file and no patient."""

from corvet.audit.verdict import Verdict
from corvet.registry.records import Registration
from corvet.status.counts import tally
from corvet.study.failure import last_failure
from corvet.study.folder import Study


def counts(study: Study) -> list[str]:
    n = tally(study)
    return [
        f"{n.images} {'synthetic ' * n.synthetic}images of {n.patients} patients; "
        f"{n.labelled} labelled, {n.excluded} files left out.",
        f"Reader audit: {Verdict.load(study.verdict).outcome}.",
    ]


def news(study: Study, fault: str) -> dict[str, str]:
    """By topic. A text stays the same for as long as there is nothing to add."""
    found, failure, n = {}, last_failure(study), tally(study)
    wanting = bool(n.labelled) and n.read_twice < min(study.params.gate.min_images, n.images // 2)
    if n.unread or n.disputed or wanting:
        text = f"{n.unread} images are unread, and {n.disputed} disputed."
        found["Reviews are waiting"] = text + " The audit needs more second reads." * wanting
    verdict, registration = Verdict.load(study.verdict), Registration.load(study.registration)
    if fault and failure and failure.stage == "gate" and verdict.outcome == "failed":
        found["The gate is closed"] = " ".join(verdict.reasons)
    elif fault:
        found["The run failed"] = f"{fault} `corvet status` says why."
    elif not registration.skipped:
        found["A candidate is ready"] = f"Version {registration.version} of {registration.name}."
    return found
