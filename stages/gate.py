"""Wait for labels, stop on poor agreement, or let training go on."""

from corvet.audit.agreement import Audit, Audits
from corvet.audit.gate import judge, overall
from corvet.errors import CorvetError
from corvet.status import guidance
from corvet.study.folder import Study
from corvet.study.records import load_cohort
from corvet.util.memory import expect_many_objects


def run(study: Study) -> str:
    expect_many_objects()
    cohort = load_cohort(study)
    audits, verdicts = Audits.load(study.audit).kinds, {}
    first = True
    for task in cohort.labels.begun(study.tasks):
        labels = cohort.labels_of(task.kind).items()
        learnable = [label for image, label in labels if cohort.radiographs[image].learnable]
        audit = audits.get(task.kind, Audit())
        verdicts[task.kind] = judge(audit, task.protocol.main, study.params.gate, learnable)
        first = first and not learnable
    verdict = overall(verdicts)
    verdict.save(study.verdict)
    summary = "\n".join([f"{verdict.outcome}. {verdict.reasons[0]}", *verdict.reasons[1:]])
    if verdict.outcome == "failed":
        raise CorvetError(f"Nothing is trained, as the reader audit {summary}")
    if not cohort.radiographs:
        return guidance.ADD_IMAGES
    return summary if verdict.open else f"{summary}\n{guidance.how_to_read(study, first=first)}"
