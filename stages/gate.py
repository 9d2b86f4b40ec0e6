"""Wait for labels, stop on poor agreement, or let training go on."""

from corvet.audit.agreement import Audit, Audits
from corvet.audit.gate import judge, overall
from corvet.domain.label import Labels
from corvet.domain.manifest import Manifest
from corvet.errors import CorvetError
from corvet.status import guidance
from corvet.study.folder import Study
from corvet.util.memory import expect_many_objects


def run(study: Study) -> str:
    expect_many_objects()
    manifest, labels = Manifest.load(study.manifest), Labels.load(study.labels)
    audits, verdicts = Audits.load(study.audit).kinds, {}
    for kind in labels.kinds(study.protocol):
        read = [label for image, label in labels.of(kind).items() if manifest.learnable(image)]
        index = study.protocol.only(kind).main
        verdicts[kind] = judge(audits.get(kind, Audit()), index, study.params.gate, read)
    verdict, first = overall(verdicts), not any(map(manifest.learnable, labels.images))
    verdict.save(study.verdict)
    summary = "\n".join([f"{verdict.outcome}. {verdict.reasons[0]}", *verdict.reasons[1:]])
    if verdict.outcome == "failed":
        raise CorvetError(f"Nothing is trained, as the reader audit {summary}")
    if not manifest.images:
        return guidance.ADD_IMAGES
    return summary if verdict.open else f"{summary}\n{guidance.how_to_read(study, first=first)}"
