"""Measure how well the readers agree."""

from corvet.audit.of_study import study_audit
from corvet.reports.study_audit import write_study_page
from corvet.study.folder import Study
from corvet.util.memory import expect_many_objects


def run(study: Study) -> None:
    expect_many_objects()
    (audits := study_audit(study)).save(study.audit)
    write_study_page(study, audits, study.audit_page)
