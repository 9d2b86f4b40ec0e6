"""What a run tells people who are not at the terminal. It names no file and no patient."""

from corvet.audit.verdict import Verdict
from corvet.registry.records import Registration
from corvet.status.counts import study_counts
from corvet.status.guidance import left_to_read
from corvet.study.failure import last_failure
from corvet.study.folder import Study


def counts(study: Study) -> list[str]:
    counted = study_counts(study)
    images = "synthetic images" if counted.synthetic else "images"
    return [
        f"{counted.images} {images} of {counted.patients} patients; "
        f"{counted.labelled} labelled, {counted.excluded} files left out.",
        f"Reader audit: {Verdict.load(study.verdict).outcome}.",
    ]


def news(study: Study, fault: str) -> dict[str, str]:
    """A text for each topic, which stays the same for as long as there is nothing to add."""
    texts, failure = {}, last_failure(study)
    for text in left_to_read(study_counts(study)):
        texts["Reviews are waiting"] = text
    verdict, registration = Verdict.load(study.verdict), Registration.load(study.registration)
    if fault and failure and failure.stage == "gate" and verdict.outcome == "failed":
        texts["The gate is closed"] = " ".join(verdict.reasons)
    elif fault:
        texts["The run failed"] = f"{fault} `corvet status` says why."
    elif not registration.skipped:
        texts["A candidate is ready"] = f"Version {registration.version} of {registration.name}."
    return texts
