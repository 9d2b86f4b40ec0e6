"""Write a study's audit as a page."""

from pathlib import Path

from corvet.audit.agreement import Audits, judged
from corvet.domain.manifest import Manifest
from corvet.domain.read import Reads
from corvet.reports.audit import Audited, write_page
from corvet.study.folder import Study


def write_study_page(study: Study, audits: Audits, path: Path) -> None:
    reads = Reads.load(study.reads).reads
    parts = []
    for task in study.tasks:
        if audit := audits.kinds.get(task.kind):
            readings = judged(reads, task.protocol, after=audit.after_read, excluded=audit.excluded)
            parts.append(Audited(audit, task.protocol, readings))
    worst = {dispute.image for audit in audits.kinds.values() for dispute in audit.worst}
    films = {image: study.image(image) for image in worst}
    write_page(path, parts, films, synthetic=Manifest.load(study.manifest).synthetic)
