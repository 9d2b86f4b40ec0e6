"""What readers are asked to do next, for one kind of label."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from corvet.labels.consensus import Label
from corvet.measure.prediction import Prediction
from corvet.study.folder import Study
from corvet.study.manifest import Manifest
from corvet.study.prelabels import Proposals
from corvet.study.store import open_store, original_names


class Task(NamedTuple):
    image: str
    task: str
    original: str
    proposal: Prediction | None


def tasks(
    study: Study, manifest: Manifest, labels: Mapping[str, Label], proposals: Proposals
) -> Iterator[Task]:
    with open_store(study) as store:
        names = original_names(store)
    audited = sum(label.blind_reads > 1 for label in labels.values())
    wanted = study.params.gate.min_images - audited
    by_name = sorted(manifest.images, key=lambda image: names.get(image, image))
    for image in dict.fromkeys([*proposals.reading_order, *by_name]):
        label, proposal = labels.get(image), proposals.images.get(image)
        if proposal:
            task = "doubtful pre-label: check closely" if proposal.flags else "correct pre-label"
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
        yield Task(image, task, original, proposal)
