"""Measure how well the readers agree."""

from corvet.bulk import expect_many_objects
from corvet.reports.study_audit import write_study_page
from corvet.study.audit import study_audit
from corvet.study.folder import Study


def run(study: Study) -> None:
    expect_many_objects()
    (audits := study_audit(study)).save(study.audit)
    write_study_page(study, audits, study.audit_page)
