"""A study's counts. They are kept, as a large study's records take seconds to parse."""

from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING

from corvet.errors import BadFileError, CorvetError
from corvet.study.folder import Study
from corvet.util.documents import Record
from corvet.util.files import digest, file_digest

if TYPE_CHECKING:
    from corvet.domain.cohort import Cohort


class Counts(Record):
    of: str = ""  # a hash of the records and of the code that counted them
    images: int = 0
    patients: int = 0
    visits: int = 0
    labelled: int = 0
    disputed: int = 0
    miscounted: int = 0  # of the disputed
    rejected: int = 0
    linked_patients: int = 0
    splits: dict[str, int] = {}
    synthetic: bool = False
    excluded: int = 0
    unread: int = 0
    to_read: dict[str, int] = {}  # films, by the reading plan's reason
    read_twice: int = 0
    test_patients_read: int = 0
    can_learn: bool = False


def study_counts(study: Study) -> Counts:
    records = study.manifest, study.labels, study.splits, study.reads, study.params_file
    contents = (file_digest(path) if path.exists() else "" for path in records)
    mark, path = digest(study.code_digest(__name__), *contents), study.private / "tally.json"
    with suppress(BadFileError):
        if (kept := Counts.load(path)).of == mark:
            return kept
    counts = _count(study, mark)
    with suppress(OSError):  # a full disk is when `status` is most wanted
        counts.save(path)
    return counts


def _count(study: Study, mark: str) -> Counts:
    from corvet.study.records import load_cohort

    cohort = load_cohort(study)
    films, labels = cohort.radiographs, cohort.labels
    labelled = [films[image] for image in labels.images if image in films]
    scored = [film for film in labelled if not all(lab.assisted for lab in labels.on(film.id))]
    to_read = _to_read(study, cohort)
    return Counts(
        of=mark,
        images=len(films),
        patients=len(cohort.patients),
        visits=sum(len(patient.visits) for patient in cohort.patients.values()),
        labelled=len(labelled),
        disputed=labels.disputed,
        miscounted=labels.miscounted,
        rejected=len(labels.rejected),
        linked_patients=len(cohort.linked),
        splits=dict(sorted(Counter(map(cohort.split_of, films)).items())),
        synthetic=cohort.manifest.synthetic,
        excluded=len(cohort.manifest.excluded),
        unread=to_read.get("first", 0),
        to_read=to_read,
        read_twice=sum(any(lab.blind_reads > 1 for lab in labels.on(f.id)) for f in labelled),
        test_patients_read=len({film.patient for film in scored if film.split == "test"}),
        can_learn=any(film.learnable for film in labelled),
    )


def _to_read(study: Study, cohort: Cohort) -> dict[str, int]:
    """Repeats are left out, since they fall due by the clock and these counts are kept."""
    from corvet.labelling.plan import load_plan
    from corvet.labelling.proposals import Prelabels

    reasons: dict[str, str] = {}
    with suppress(CorvetError):  # `status` reports settings that cannot be read.
        plan = load_plan(study, cohort, Prelabels())
        for task in cohort.labels.begun(study.tasks):
            for need in plan.needs(task.kind):
                if need.reason != "repeat":
                    reasons.setdefault(need.image, need.reason)
    return dict(Counter(reasons.values()))
