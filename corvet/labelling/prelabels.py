"""Train a few-shot model on the labels so far, and have it propose marks for the unread films."""

import shutil
from pathlib import Path

from corvet.domain.cases import TrainingSet
from corvet.domain.cohort import Cohort
from corvet.domain.protocol import Kind
from corvet.domain.recipe import HeatmapRecipe
from corvet.domain.task import Task
from corvet.inference.card import CARD_FILE, REGIONS_FOLDER, ModelCard
from corvet.inference.model import open_parts
from corvet.inference.networks import Examination
from corvet.inference.overlay import overlay
from corvet.inference.prediction import Prediction
from corvet.io.images.decode import decode
from corvet.io.images.film import Film
from corvet.labelling.priority import reading_order
from corvet.labelling.proposals import Prelabels, Proposals
from corvet.study.folder import OVERLAYS, Study, make_private
from corvet.study.starter_use import starter_digest
from corvet.training.in_study import fingerprint, learn
from corvet.util.files import digest, write_atomically
from corvet.util.parallel import spread

FINGERPRINT_FILE = "fingerprint.txt"

# With this many labels and nothing left to read, a few-shot model has no use.
PAST_FEW_SHOT = 30


def refresh(study: Study, cohort: Cohort, earlier: Prelabels) -> Prelabels:
    """Train only if the labels have changed, and look only at films that are new to the model."""
    make_private(study.worksheets)
    tasks = study.tasks
    if not all(_starts_from_starter(study, task.kind) for task in tasks):
        tasks = cohort.labels.begun(tasks)
    # The first model that is trained takes the folder itself, and the second takes one inside it.
    free = [study.prelabel_model, study.prelabel_model / REGIONS_FOLDER]
    kinds: dict[Kind, Proposals] = {}
    for task in tasks:
        kinds[task.kind] = _refresh(study, cohort, task, earlier.of(task.kind), free[0])
        if kinds[task.kind].model and cohort.learnable(task.kind):
            free.pop(0)
    if free:
        shutil.rmtree(free[0], ignore_errors=True)
    study.prelabel_model.mkdir(parents=True, exist_ok=True)
    prelabels = Prelabels(kinds=kinds)
    for kind, name in OVERLAYS.items():
        for path in (study.worksheets / name).glob("*.jpg"):
            if path.stem not in prelabels.of(kind).images:
                path.unlink()
    return prelabels


def _starts_from_starter(study: Study, kind: Kind) -> bool:
    recipe = study.params.prelabeller(kind)
    return isinstance(recipe, HeatmapRecipe) and recipe.from_starter


def _refresh(
    study: Study, cohort: Cohort, task: Task, earlier: Proposals, folder: Path
) -> Proposals:
    kind, unread = task.kind, cohort.unread(task.kind)
    self_trains = study.params.prelabeller(kind).self_training
    offered = _for_self_training(folder, unread) if self_trains else []
    labelled = cohort.training_set(kind, cohort.learnable(kind), unread=offered)
    model, proposals = None, {}
    if labelled.labels and (unread or len(labelled.labels) < PAST_FEW_SHOT):
        model = _ensure_model(study, kind, labelled, folder)
    elif unread and _starts_from_starter(study, kind):
        model = digest(starter_digest(study), study.protocol.model_dump_json())
        folder = study.starter
    if model:
        model = digest(model, study.code_digest(__name__))
        kept = earlier.images if earlier.model == model else {}
        new = [i for i in unread if i not in kept or not study.overlay(i, kind).exists()]
        known = kept | _propose(study, cohort, new, task, folder)
        proposals = {image: known[image] for image in unread}
    order = reading_order(study, unread, labelled.labels, proposals)
    return Proposals(model=model, images=proposals, reading_order=order)


def _for_self_training(folder: Path, unread: list[str]) -> list[str]:
    """The films that the present model was offered come first, so new ones do not undo it."""
    used = set(ModelCard.load(folder).training.unread if (folder / CARD_FILE).exists() else ())
    return sorted(unread, key=lambda image: image not in used)


def _ensure_model(study: Study, kind: Kind, labelled: TrainingSet, folder: Path) -> str:
    recipe, marker = study.params.prelabeller(kind), folder / FINGERPRINT_FILE
    wanted = fingerprint(study, labelled, recipe)
    if not (marker.exists() and marker.read_text() == wanted):
        folder.mkdir(parents=True, exist_ok=True)
        for path in filter(Path.is_file, list(folder.iterdir())):  # the other kind's model stays
            path.unlink()
        learn(study, labelled, recipe, folder, name=f"prelabel_{kind}")
        write_atomically(marker, wanted.encode())
    return wanted


def _propose(
    study: Study, cohort: Cohort, images: list[str], task: Task, folder: Path
) -> dict[str, Prediction]:
    (model,) = (part for part in open_parts(folder) if part.kind == task.kind)
    (study.worksheets / OVERLAYS[task.kind]).mkdir(exist_ok=True)

    def propose(image: str) -> Prediction:
        pixels = decode(study.image(image)).pixels
        exam, synthetic = Examination(Film(pixels)), cohort.radiographs[image].synthetic
        prediction = model.measure(exam, synthetic=synthetic).within(task.protocol)
        study.overlay(image, task.kind).write_bytes(overlay(pixels, prediction, task.protocol))
        return prediction

    return dict(zip(images, spread(propose, images, "Pre-labelling"), strict=True))
