"""Each image of a study under the name that its owner knows. For this machine's screen alone."""

from typing import Literal, NamedTuple

from corvet.domain.label import Labels
from corvet.domain.manifest import Manifest, Split
from corvet.domain.splits import Splits
from corvet.labelling.prelabels import Prelabels
from corvet.study.folder import Study
from corvet.study.store import open_store, original_names


class Row(NamedTuple):
    image: str
    file: str | None
    patient: str
    site: str | None  # its pseudonym, as reports give it
    split: Split
    label: Literal["read", "disputed", "rejected", "pre-labelled", "unread"]
    indices: dict[str, float]  # the readers' values, never a model's
    reason: str | None = None  # why it is disputed


def catalogue(study: Study) -> list[Row]:
    manifest, splits = Manifest.load(study.manifest), Splits.load(study.splits)
    labels, proposed = Labels.load(study.labels), Prelabels.load(study.prelabels)
    with open_store(study) as store:
        names = original_names(store)
    rows = []
    for image, entry in manifest.images.items():
        split = splits.of(image, manifest)
        row = Row(image, names.get(image), entry.patient, entry.site, split, "unread", {})
        if own := labels.on(image):
            row = row._replace(
                label="disputed" if any(label.disputed for label in own) else "read",
                indices={name: value for label in own for name, value in label.indices.items()},
                reason=next((label.reason for label in own if label.disputed), None),
            )
        elif image in labels.rejected:
            row = row._replace(label="rejected")
        elif proposed.covers(image):
            row = row._replace(label="pre-labelled")
        rows.append(row)
    return sorted(rows, key=lambda row: row.file or row.image)
