"""A study's counts. They are kept, as a large study's records take a second to parse."""

from collections import Counter
from contextlib import suppress

from corvet.errors import BadFileError
from corvet.study.folder import Study
from corvet.util.documents import Record
from corvet.util.files import digest, file_digest
from corvet.util.source_hash import code_digest


class Counts(Record):
    of: str = ""  # a hash of the records and of the code that counted them
    images: int = 0
    patients: int = 0
    labelled: int = 0
    disputed: int = 0
    miscounted: int = 0  # of the disputed
    rejected: int = 0
    linked_patients: int = 0
    splits: dict[str, int] = {}
    synthetic: bool = False
    excluded: int = 0
    unread: int = 0
    read_twice: int = 0
    test_patients_read: int = 0
    can_learn: bool = False


def tally(study: Study) -> Counts:
    records, path = (study.manifest, study.labels, study.splits), study.private / "tally.json"
    mark = digest(code_digest(__name__), *(file_digest(p) if p.exists() else "" for p in records))
    with suppress(BadFileError):
        if (kept := Counts.load(path)).of == mark:
            return kept
    counted = _count(study, mark)
    with suppress(OSError):  # a full disk is when `status` is most wanted
        counted.save(path)
    return counted


def _count(study: Study, mark: str) -> Counts:
    from corvet.domain.label import Labels
    from corvet.domain.manifest import Manifest
    from corvet.domain.splits import Splits, linked_patients

    manifest, labels = Manifest.load(study.manifest), Labels.load(study.labels)
    splits, done = Splits.load(study.splits), {*labels.images, *labels.rejected}
    return Counts(
        of=mark,
        images=len(manifest.images),
        patients=len(manifest.patients()),
        labelled=len(labels.images),
        disputed=labels.disputed,
        miscounted=labels.miscounted,
        rejected=len(labels.rejected),
        linked_patients=len(linked_patients(splits, manifest)),
        splits=dict(sorted(Counter(splits.of(one, manifest) for one in manifest.images).items())),
        synthetic=manifest.synthetic,
        excluded=len(manifest.excluded),
        unread=sum(one.split != "external" and i not in done for i, one in manifest.images.items()),
        read_twice=sum(any(one.blind_reads > 1 for one in labels.on(i)) for i in labels.images),
        test_patients_read=len(
            {
                e.patient
                for i in labels.images
                if (e := manifest.images.get(i)) and e.split == "test"
            }
        ),
        can_learn=any(map(manifest.learnable, labels.images)),
    )
