"""The table that readers fill in. It names the original files, so it stays private."""

from collections.abc import Iterator
from pathlib import Path

from corvet.files import file_digest
from corvet.labels.consensus import Labels
from corvet.study.folder import Study, make_private
from corvet.study.manifest import Manifest
from corvet.study.prelabels import Prelabels
from corvet.study.store import open_store, original_names
from corvet.tables import write_table

COLUMNS = ("image", "reader", "landmark", "x", "y", "shown", "task", "original")


def write_worksheet(
    study: Study, manifest: Manifest, labels: Labels, prelabels: Prelabels
) -> Path | None:
    """A worksheet is named by its content, so one that a reader has edited is known and kept."""
    folder = make_private(study.worksheets)
    rows = list(_rows(study, manifest, labels, prelabels))
    for old in folder.glob("worksheet-*.csv"):
        if old.name == _name(old):
            old.unlink()
    if not rows:
        return None
    draft = folder / ".draft.csv"
    write_table(draft, COLUMNS, rows)
    if (path := folder / _name(draft)).exists():
        draft.unlink()
        return path
    return draft.rename(path)


def _name(path: Path) -> str:
    return f"worksheet-{file_digest(path)[:8]}.csv"


def _rows(
    study: Study, manifest: Manifest, labels: Labels, prelabels: Prelabels
) -> Iterator[tuple[object, ...]]:
    with open_store(study) as store:
        names = original_names(store)
    audited = sum(label.blind_reads > 1 for label in labels.labels.values())
    wanted = study.params.gate.min_images - audited
    by_name = sorted(manifest.images, key=lambda image: names.get(image, image))
    for image in dict.fromkeys([*prelabels.reading_order, *by_name]):
        label, proposal = labels.labels.get(image), prelabels.images.get(image)
        if proposal:
            task = "doubtful pre-label: check closely" if proposal.flags else "correct pre-label"
        elif label and label.disputed:
            task = "disputed: read again"
        elif label and label.blind_reads == 1 and wanted > 0:
            task, wanted = (
                f"audit: read blind, unless you are {' or '.join(label.readers)}",
                wanted - 1,
            )
        elif not label and manifest.images[image].split != "external":
            task = "read blind" if manifest.learnable(image) else "test: read blind"
        else:
            continue
        original = names.get(image) or study.image(image).relative_to(study.root)
        for landmark in study.protocol.landmarks:
            point = [round(v, 1) for v in proposal.points[landmark]] if proposal else [None, None]
            yield (
                image,
                None,
                landmark,
                *point,
                "prelabel" if proposal else "nothing",
                task,
                original,
            )
