"""Wait for labels, stop on poor agreement, or let training go on."""

from corvet.errors import CorvetError
from corvet.labels.audit import Audit
from corvet.labels.consensus import Labels
from corvet.labels.gate import judge
from corvet.study import guidance
from corvet.study.folder import Study
from corvet.study.manifest import Manifest


def run(study: Study) -> str:
    manifest, labels = Manifest.load(study.manifest), Labels.load(study.labels)
    read = [label for image, label in labels.labels.items() if manifest.learnable(image)]
    audit = Audit.load(study.audit)
    verdict = judge(audit, study.protocol.main, study.params.gate, read)
    verdict.save(study.verdict)
    summary = "\n".join([f"{verdict.outcome}. {verdict.reasons[0]}", *verdict.reasons[1:]])
    if verdict.outcome == "failed":
        raise CorvetError(f"Nothing is trained, as the reader audit {summary}")
    if not manifest.images:
        return guidance.ADD_IMAGES
    return summary if verdict.open else f"{summary}\n{guidance.how_to_read(study, first=not read)}"
