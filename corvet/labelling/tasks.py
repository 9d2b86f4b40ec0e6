"""What readers are asked to do next, for one kind of label."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from corvet.domain.label import Label
from corvet.domain.manifest import Manifest
from corvet.domain.miscount import Miscount
from corvet.domain.names import UNNAMED_READER
from corvet.inference.prediction import Prediction
from corvet.labelling.prelabels import Proposals
from corvet.study.folder import Study
from corvet.study.store import open_store, original_names


class Task(NamedTuple):
    image: str
    task: str
    original: str
    proposal: Prediction | None
    miscount: Miscount | None = None  # the read to correct or confirm


def tasks(
    study: Study, manifest: Manifest, labels: Mapping[str, Label], proposals: Proposals
) -> Iterator[Task]:
    with open_store(study) as store:
        names = original_names(store)
    audited = sum(label.blind_reads > 1 for label in labels.values())
    wanted = study.params.gate.min_images - audited
    blind = kept_blind(study, manifest, labels)
    by_name = sorted(manifest.images, key=lambda image: names.get(image, image))
    for image in dict.fromkeys([*proposals.reading_order, *by_name]):
        label, proposal = labels.get(image), proposals.images.get(image)
        # One at a time, since an image's rows are signed together.
        miscount = label.miscounts[0] if label and label.miscounts else None
        if proposal and image in blind:
            task, proposal = "read blind", None
        elif proposal:
            task = "doubtful pre-label: check closely" if proposal.flags else "correct pre-label"
        elif miscount:
            task = _recount(miscount)
        elif label and label.disputed:
            task = "disputed: read again"
        elif label and label.blind_reads == 1 and wanted > 0:
            task = f"audit: read blind, unless you are {' or '.join(label.readers)}"
            wanted -= 1
        elif not label and manifest.images[image].split != "external":
            task = "read blind" if manifest.learnable(image) else "test: read blind"
        else:
            continue
        original = names.get(image) or study.image(image).relative_to(study.root).as_posix()
        yield Task(image, task, original, proposal, miscount)


def kept_blind(study: Study, manifest: Manifest, labels: Mapping[str, Label]) -> set[str]:
    """Unread images that get no pre-label, since the audit and validation need blind reads."""
    needed = study.params.gate.min_images
    if len(manifest.images) < 2 * needed:
        return set()
    learnable = sorted(filter(manifest.learnable, manifest.images))  # by id, and so at random
    tests = sum(entry.split == "test" for entry in manifest.images.values())
    wanted = max(needed - tests, round(study.params.split.validation_share * len(learnable)))
    read_blind = sum(bool(labels[image].blind_reads) for image in learnable if image in labels)
    unread = [image for image in learnable if image not in labels]
    return set(unread[: max(wanted - read_blind, 0)])


def _recount(miscount: Miscount) -> str:
    task = f"disputed: {miscount.reason}. Correct it, or write yes under count_confirmed"
    if miscount.reader == UNNAMED_READER:  # which any named read replaces
        return task
    return f"{task}. Unless you are {miscount.reader}, write adjudication under session on each row"
