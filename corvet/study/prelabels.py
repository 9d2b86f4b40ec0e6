"""Pre-labels: a few-shot model's proposals for unread images. They are never labels."""

import shutil
from pathlib import Path

from corvet.documents import Record
from corvet.files import digest, write_atomically
from corvet.images.decode import decode
from corvet.labels.consensus import Labels
from corvet.measure.card import CARD_FILE, ModelCard
from corvet.measure.model import Model, Prediction
from corvet.parallel import spread
from corvet.reports.overlay import overlay
from corvet.source_hash import code_digest
from corvet.study import learning
from corvet.study.cases import TrainingSet, learnable_images, training_set, unread_images
from corvet.study.folder import Study, make_private
from corvet.study.manifest import Manifest
from corvet.study.priority import reading_order

FINGERPRINT_FILE = "fingerprint.txt"

# With this many labels and nothing left to read, a few-shot model has no use.
PAST_FEW_SHOT = 30


class Prelabels(Record):
    model: str | None = None  # the fingerprint of what made them
    images: dict[str, Prediction] = {}
    reading_order: list[str] = []  # every unread image outside the test set, most useful first


def refresh(study: Study, manifest: Manifest, labels: Labels) -> Prelabels:
    """Train only if the labels have changed, and look only at images new to this model."""
    unread = unread_images(manifest, labels)
    offered = _for_self_training(study, unread)
    labelled = training_set(learnable_images(manifest, labels), manifest, labels, unread=offered)
    overlays = make_private(study.worksheets) / "overlays"
    fingerprint, proposals = None, {}
    if labelled.points and (unread or len(labelled.points) < PAST_FEW_SHOT):
        fingerprint = digest(_ensure_model(study, labelled), code_digest(__name__))
        earlier = Prelabels.load(study.prelabels)
        kept = earlier.images if earlier.model == fingerprint else {}
        new = [one for one in unread if one not in kept or not (overlays / f"{one}.jpg").exists()]
        found = kept | _propose(study, manifest, new, overlays)
        proposals = {image: found[image] for image in unread}
    else:
        _empty(study.prelabel_model)
    for path in overlays.glob("*.jpg"):
        if path.stem not in proposals:
            path.unlink()
    order = reading_order(study, unread, labelled.points, proposals)
    prelabels = Prelabels(model=fingerprint, images=proposals, reading_order=order)
    prelabels.save(study.prelabels, indent=None)
    return prelabels


def _for_self_training(study: Study, unread: list[str]) -> list[str]:
    """Those that the present model was offered come first, so that new ones do not undo it."""
    if not study.params.prelabel.self_training:
        return []
    folder = study.prelabel_model
    used = set(ModelCard.load(folder).training.unread if (folder / CARD_FILE).exists() else ())
    return sorted(unread, key=lambda image: image not in used)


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
