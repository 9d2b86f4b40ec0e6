"""Pre-labels: a few-shot model's proposals for unread images. They are never labels."""

import shutil
from collections.abc import Container, Mapping
from pathlib import Path

from corvet.domain.cases import TrainingSet, learnable_images, training_set, unread_images
from corvet.domain.label import Label, Labels
from corvet.domain.manifest import Manifest
from corvet.domain.protocol import Kind
from corvet.domain.recipe import HeatmapRecipe
from corvet.inference.card import CARD_FILE, REGIONS_FOLDER, ModelCard
from corvet.inference.model import open_parts
from corvet.inference.networks import Examination
from corvet.inference.overlay import overlay
from corvet.inference.prediction import Prediction
from corvet.io.images.decode import decode
from corvet.io.images.film import Film
from corvet.labelling.priority import reading_order
from corvet.study.folder import Study, make_private
from corvet.study.starter_use import starter_digest
from corvet.training import in_study as learning
from corvet.util.documents import Document, Record
from corvet.util.files import digest, write_atomically
from corvet.util.parallel import spread
from corvet.util.source_hash import code_digest

FINGERPRINT_FILE = "fingerprint.txt"
OVERLAYS: dict[Kind, str] = {"points": "overlays", "regions": "outline-overlays"}

# With this many labels and nothing left to read, a few-shot model has no use.
PAST_FEW_SHOT = 30


class Proposals(Document):
    model: str | None = None  # the fingerprint of what made them
    images: dict[str, Prediction] = {}
    reading_order: list[str] = []  # every unread image outside the test set, most useful first


class Prelabels(Record):
    kinds: dict[Kind, Proposals] = {}

    def of(self, kind: Kind) -> Proposals:
        return self.kinds.get(kind, Proposals())

    def covers(self, image: str) -> bool:
        return any(image in proposals.images for proposals in self.kinds.values())


def refresh(study: Study, manifest: Manifest, labels: Labels, earlier: Prelabels) -> Prelabels:
    """Train only if the labels have changed, and look only at images new to this model."""
    folders, found = [study.prelabel_model, study.prelabel_model / REGIONS_FOLDER], {}
    for kind in _kinds(study, labels):
        found[kind] = _refresh(study, manifest, kind, labels.of(kind), earlier.of(kind), folders[0])
        if found[kind].model and learnable_images(manifest, labels.of(kind)):
            folders.pop(0)
    if folders:
        shutil.rmtree(folders[0], ignore_errors=True)
    study.prelabel_model.mkdir(parents=True, exist_ok=True)
    prelabels = Prelabels(kinds=found)
    for kind, name in OVERLAYS.items():
        _tidy(make_private(study.worksheets) / name, prelabels.of(kind).images)
    return prelabels


def _kinds(study: Study, labels: Labels) -> list[Kind]:
    """Those that the study has or would begin with, and the others where the starter gives all."""
    every = study.protocol.kinds
    if all(_starts_from_starter(study, kind) for kind in every):
        return every
    return labels.kinds(study.protocol)


def _starts_from_starter(study: Study, kind: Kind) -> bool:
    recipe = study.params.prelabeller(kind)
    return isinstance(recipe, HeatmapRecipe) and recipe.from_starter


def _refresh(
    study: Study,
    manifest: Manifest,
    kind: Kind,
    labels: Mapping[str, Label],
    earlier: Proposals,
    folder: Path,
) -> Proposals:
    unread = unread_images(manifest, labels)
    offered = (
        _for_self_training(folder, unread) if study.params.prelabeller(kind).self_training else []
    )
    labelled = training_set(learnable_images(manifest, labels), manifest, labels, unread=offered)
    model = fingerprint = None
    proposals = {}
    if labelled.labels and (unread or len(labelled.labels) < PAST_FEW_SHOT):
        model = _ensure_model(study, kind, labelled, folder)
    elif unread and _starts_from_starter(study, kind):
        model = digest(starter_digest(study), study.protocol.model_dump_json())
        folder = study.starter
    if model:
        overlays = make_private(study.worksheets) / OVERLAYS[kind]
        fingerprint = digest(model, code_digest(__name__))
        kept = earlier.images if earlier.model == fingerprint else {}
        new = [one for one in unread if one not in kept or not (overlays / f"{one}.jpg").exists()]
        found = kept | _propose(study, manifest, new, kind, folder)
        proposals = {image: found[image] for image in unread}
    order = reading_order(study, unread, labelled.labels, proposals)
    return Proposals(model=fingerprint, images=proposals, reading_order=order)


def _for_self_training(folder: Path, unread: list[str]) -> list[str]:
    """Those that the present model was offered come first, so that new ones do not undo it."""
    used = set(ModelCard.load(folder).training.unread if (folder / CARD_FILE).exists() else ())
    return sorted(unread, key=lambda image: image not in used)


def _ensure_model(study: Study, kind: Kind, labelled: TrainingSet, folder: Path) -> str:
    recipe, marker = study.params.prelabeller(kind), folder / FINGERPRINT_FILE
    fingerprint = learning.fingerprint(study, labelled, recipe)
    if not (marker.exists() and marker.read_text() == fingerprint):
        folder.mkdir(parents=True, exist_ok=True)
        for path in filter(Path.is_file, list(folder.iterdir())):  # the other kind's model stays
            path.unlink()
        learning.learn(study, labelled, recipe, folder, name=f"prelabel_{kind}")
        write_atomically(marker, fingerprint.encode())
    return fingerprint


def _propose(
    study: Study, manifest: Manifest, images: list[str], kind: Kind, folder: Path
) -> dict[str, Prediction]:
    (model,) = (part for part in open_parts(folder) if part.kind == kind)
    protocol, overlays = study.protocol.only(kind), study.worksheets / OVERLAYS[kind]
    overlays.mkdir(exist_ok=True)

    def propose(image: str) -> Prediction:
        pixels = decode(study.image(image)).pixels
        exam, synthetic = Examination(Film(pixels)), manifest.images[image].synthetic
        prediction = model.measure(exam, synthetic=synthetic).within(protocol)
        (overlays / f"{image}.jpg").write_bytes(overlay(pixels, prediction, protocol))
        return prediction

    return dict(zip(images, spread(propose, images, "Pre-labelling"), strict=True))


def _tidy(overlays: Path, proposed: Container[str]) -> None:
    for path in overlays.glob("*.jpg"):
        if path.stem not in proposed:
            path.unlink()
