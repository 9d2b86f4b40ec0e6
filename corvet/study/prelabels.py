"""Pre-labels: a few-shot model's proposals for unread images. They are never labels."""

import shutil
from pathlib import Path

from corvet.documents import Record
from corvet.files import digest, write_atomically
from corvet.images.decode import decode
from corvet.labels.consensus import Labels
from corvet.measure.model import Model, Prediction
from corvet.parallel import spread
from corvet.reports.overlay import overlay
from corvet.source_hash import code_digest
from corvet.study import learning
from corvet.study.cases import TrainingSet, learnable_images, training_set
from corvet.study.folder import Study, make_private
from corvet.study.manifest import Manifest

FINGERPRINT_FILE = "fingerprint.txt"

# With this many labels and nothing left to read, a few-shot model has no use.
PAST_FEW_SHOT = 30


class Prelabels(Record):
    model: str | None = None  # the fingerprint of what made them
    images: dict[str, Prediction] = {}


def refresh(study: Study, manifest: Manifest, labels: Labels) -> Prelabels:
    """Train only if the labels have changed, and look only at images new to this model."""
    labelled = training_set(learnable_images(manifest, labels), manifest, labels)
    unread = [
        one for one in manifest.images if manifest.learnable(one) and one not in labels.labels
    ]
    overlays = make_private(study.worksheets) / "overlays"
    prelabels = Prelabels()
    if labelled.points and (unread or len(labelled.points) < PAST_FEW_SHOT):
        fingerprint = digest(_ensure_model(study, labelled), code_digest(__name__))
        earlier = Prelabels.load(study.prelabels)
        kept = earlier.images if earlier.model == fingerprint else {}
        new = [one for one in unread if one not in kept or not (overlays / f"{one}.jpg").exists()]
        found = kept | _propose(study, manifest, new, overlays)
        prelabels = Prelabels(model=fingerprint, images={image: found[image] for image in unread})
    else:
        _empty(study.prelabel_model)
    for path in overlays.glob("*.jpg"):
        if path.stem not in prelabels.images:
            path.unlink()
    prelabels.save(study.prelabels, indent=None)
    return prelabels


def _ensure_model(study: Study, labelled: TrainingSet) -> str:
    recipe, marker = study.params.prelabel, study.prelabel_model / FINGERPRINT_FILE
    fingerprint = learning.fingerprint(study, labelled, recipe)
    if not (marker.exists() and marker.read_text() == fingerprint):
        _empty(study.prelabel_model)
        learning.learn(study, labelled, recipe, study.prelabel_model)
        write_atomically(marker, fingerprint.encode())
    return fingerprint


def _propose(
    study: Study, manifest: Manifest, images: list[str], overlays: Path
) -> dict[str, Prediction]:
    model = Model(study.prelabel_model)
    overlays.mkdir(exist_ok=True)

    def propose(image: str) -> Prediction:
        pixels = decode(study.image(image)).pixels
        prediction = model.measure(pixels, synthetic=manifest.images[image].synthetic)
        (overlays / f"{image}.jpg").write_bytes(overlay(pixels, prediction, model.protocol))
        return prediction

    return dict(zip(images, spread(propose, images, "Pre-labelling"), strict=True))


def _empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
