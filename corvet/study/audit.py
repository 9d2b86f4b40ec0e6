"""Audit a study's readers as its settings say."""

from corvet.errors import BadFileError
from corvet.labels.audit import Audit, audit
from corvet.labels.reads import Read, Reads
from corvet.names import plain_name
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


def study_audit(study: Study) -> Audit:
    reads = Reads.load(study.reads).reads
    return audit(
        reads,
        study.protocol,
        round_starts=[one.after_read for one in study.params.agreement.rounds],
        excluded=excluded_readers(study, reads),
    )
