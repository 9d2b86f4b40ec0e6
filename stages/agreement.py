"""Measure how well the readers agree."""

from corvet.study.audit import study_audit
from corvet.study.folder import Study


def run(study: Study) -> None:
    study_audit(study).save(study.audit)
