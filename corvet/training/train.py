"""Train on labelled images, and write a model folder."""

import shutil
from functools import partial
from pathlib import Path

import torch
from lightning.fabric import Fabric
from torch.multiprocessing.spawn import ProcessException

from corvet.domain.recipe import HeatmapRecipe, MaskRecipe, UnetRecipe
from corvet.errors import CorvetError, TransientError
from corvet.inference.card import CARD_FILE, ModelCard, Training
from corvet.training.counted import add_counting
from corvet.training.export import export
from corvet.training.fine_tuning import starter_card
from corvet.training.hardware import make_fabric, tune_process
from corvet.training.history import HISTORY_FILE, History
from corvet.training.job import Job
from corvet.training.loop import Trainer
from corvet.training.papers.train_regression import train_regression
from corvet.training.papers.train_unet import train_unet
from corvet.training.train_heatmap import train_heatmap
from corvet.training.train_masks import train_masks
from corvet.training.trained import Checked
from corvet.util.files import write_atomically

NO_MEMORY = "The GPU ran out of memory. Lower `batch` or `size` in params.yaml."
# An exception does not cross processes, so a worker leaves its message in the file of its class.
# A lasting fault comes first, since no retry would get past it.
FAILURE_FILES = {CorvetError: "failure.txt", TransientError: "transient_failure.txt"}


def train(job: Job) -> None:
    failures = {kind: job.checkpoints / name for kind, name in FAILURE_FILES.items()}
    for path in failures.values():
        path.unlink(missing_ok=True)
    try:
        make_fabric(job.recipe).launch(partial(_work, job=job))
    except ProcessException:
        for kind, path in failures.items():
            if path.exists():
                raise kind(path.read_text("utf-8")) from None
        raise
    shutil.rmtree(job.checkpoints, ignore_errors=True)


def write_networks(folder: Path, networks: dict[str, Checked]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, (network, batches) in networks.items():
        export(network, folder / name, batches)


def _work(fabric: Fabric, job: Job) -> None:
    """Run in each training process, and record any fault that the user can mend."""
    try:
        _train_and_export(fabric, job)
    except (CorvetError, torch.OutOfMemoryError) as error:
        fault = error if isinstance(error, CorvetError) else CorvetError(NO_MEMORY)
        if job.recipe.workers > 1:
            kind = TransientError if isinstance(fault, TransientError) else CorvetError
            path = job.checkpoints / FAILURE_FILES[kind]
            write_atomically(path, str(fault).encode(errors="replace"))
        raise fault from None


def _train_and_export(fabric: Fabric, job: Job) -> None:
    recipe = job.recipe
    tune_process(fabric)
    torch.manual_seed(recipe.seed)
    trainer = Trainer(fabric, recipe, job.checkpoints, job.fingerprint, job.on_epoch)
    if isinstance(recipe, MaskRecipe):
        trained = train_masks(job, recipe, trainer)
    elif isinstance(recipe, UnetRecipe):
        trained = train_unet(job, recipe, trainer)
    elif isinstance(recipe, HeatmapRecipe):
        trained = train_heatmap(job, recipe, trainer)
    else:
        trained = train_regression(job, recipe, trainer)
    if fabric.local_rank:  # each machine's first process writes that machine's copy
        return
    write_networks(job.folder, trained.networks)
    counting = add_counting(job, trained) if job.starter and job.protocol.spine else None
    History(epochs=trainer.epochs).save(job.folder / HISTORY_FILE, indent=None)
    ModelCard(
        protocol=job.protocol,
        synthetic=job.synthetic,
        size=recipe.size,
        template=trained.template.round(3).tolist(),
        zoom=trained.zoom,
        small_regions=trained.small_regions,
        guide_regions=trained.guide_regions,
        counting=counting,
        training=Training(
            recipe=recipe,
            images=[example.image.stem for example in job.examples],
            unread=[image.stem for image in job.unread],
            starter_films=starter_card(job).training.starter_films if job.starter else [],
        ),
    ).save(job.folder / CARD_FILE)
