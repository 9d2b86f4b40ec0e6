"""Audit a study's readers as its settings say."""

from corvet.audit.agreement import Audits, audit
from corvet.domain.names import plain_name
from corvet.domain.read import Read, Reads
from corvet.errors import BadFileError
from corvet.study.folder import Study


def excluded_readers(study: Study, reads: list[Read]) -> dict[str, str]:
    excluded = {plain_name(name): why for name, why in study.params.readers.exclude.items()}
    readers = {read.reader for read in reads}
    if unknown := sorted(excluded.keys() - readers):
        raise BadFileError(
            study.params_file.name,
            f"readers.exclude names {unknown[0]!r}, who has no reads. "
            f"The readers are: {', '.join(sorted(readers)) or 'none yet'}",
        )
    return excluded


def study_audit(study: Study) -> Audits:
    reads = Reads.load(study.reads).reads
    excluded = excluded_readers(study, reads)
    starts = [audit_round.after_read for audit_round in study.params.agreement.rounds]
    kinds = {
        task.kind: audit(reads, task.protocol, round_starts=starts, excluded=excluded)
        for task in study.tasks
        if any(map(task.is_in, reads))
    }
    return Audits(kinds=kinds)
