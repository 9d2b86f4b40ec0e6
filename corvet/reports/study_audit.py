"""A study's audit as a page."""

from pathlib import Path

from corvet.audit.agreement import Audits, judged
from corvet.domain.manifest import Manifest
from corvet.domain.read import Reads
from corvet.reports.audit import Audited, write_page
from corvet.study.folder import Study


def write_study_page(study: Study, audits: Audits, path: Path) -> None:
    worst = {one.image for found in audits.kinds.values() for one in found.worst}
    reads, parts = Reads.load(study.reads).reads, []
    for kind, found in audits.kinds.items():
        protocol = study.protocol.only(kind)
        readings = judged(reads, protocol, after=found.after_read, excluded=found.excluded)
        parts.append(Audited(found, protocol, readings))
    films = {image: study.image(image) for image in worst}
    write_page(path, parts, films, synthetic=Manifest.load(study.manifest).synthetic)
