"""What a run tells people who are not at the terminal. It names no file and no patient."""

from corvet.labels.consensus import Labels
from corvet.labels.gate import Verdict
from corvet.registry.records import Registration
from corvet.study.failure import last_failure
from corvet.study.folder import Study
from corvet.study.manifest import Manifest


def counts(study: Study) -> list[str]:
    manifest, labels = Manifest.load(study.manifest), Labels.load(study.labels)
    verdict = Verdict.load(study.verdict)
    return [
        f"{len(manifest.images)} {'synthetic ' * manifest.synthetic}images of "
        f"{len(manifest.patients())} patients; {len(labels.images)} labelled, "
        f"{len(manifest.excluded)} files left out.",
        f"Reader audit: {verdict.outcome}.",
    ]


def news(study: Study, fault: str) -> dict[str, str]:
    """By topic. A text stays the same for as long as there is nothing to add."""
    found, failure = {}, last_failure(study)
    images, labels = Manifest.load(study.manifest).images, Labels.load(study.labels)
    done = {*labels.images, *labels.rejected}
    unread = sum(one.split != "external" and image not in done for image, one in images.items())
    twice = sum(any(one.blind_reads > 1 for one in labels.on(image)) for image in labels.images)
    wanting = bool(labels.images) and twice < min(study.params.gate.min_images, len(images) // 2)
    if unread or labels.disputed or wanting:
        text = f"{unread} images are unread, and {labels.disputed} disputed."
        found["Reviews are waiting"] = text + " The audit needs more second reads." * wanting
    verdict, registration = Verdict.load(study.verdict), Registration.load(study.registration)
    if fault and failure and failure.stage == "gate" and verdict.outcome == "failed":
        found["The gate is closed"] = " ".join(verdict.reasons)
    elif fault:
        found["The run failed"] = f"{fault} `corvet status` says why."
    elif not registration.skipped:
        found["A candidate is ready"] = f"Version {registration.version} of {registration.name}."
    return found
