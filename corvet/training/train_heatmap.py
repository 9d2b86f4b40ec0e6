"""Train Corvet's own model: the network that finds landmarks, then the one that zooms in."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from corvet.domain.recipe import FRESH_RATE, HeatmapRecipe
from corvet.inference.calibration import Calibration
from corvet.inference.card import NETWORK_FILE, ZOOM_FILE, Zoom
from corvet.inference.flags import index_flags, recognised
from corvet.inference.locate import Locator, mean_points
from corvet.io.images.decode import decode
from corvet.io.images.film import Film
from corvet.training.data.patches import Patches
from corvet.training.data.samples import Samples, bend_for
from corvet.training.data.template import mean_shape
from corvet.training.export import Answering
from corvet.training.fine_tuning import adopt, starter_template
from corvet.training.guides import guide_regions, with_guides
from corvet.training.job import Example, Job
from corvet.training.loop import Part, Trainer
from corvet.training.networks.frozen import FrozenNetwork
from corvet.training.networks.heatmap import HeatmapNetwork
from corvet.training.networks.pyramid import PyramidNetwork, ZoomNetwork
from corvet.training.trained import Checked, Trained
from corvet.util.arrays import Points
from corvet.util.progress import track

ZOOM = Zoom(size=96, scale=2.8, trust=0.7)
ZOOM_AFTER_FROZEN = ZOOM.model_copy(update={"trust": 0.85})  # its looks are the coarser
PATCHES_A_VIEW = 6  # a step takes up to this many patches for each view in `batch`
GUESSES_A_LABEL = 3  # the most pseudo-labels for each real one, in a round of self-training
MASKS_BESIDE_LANDMARKS = 15.0  # a weight; the usual one would leave the landmarks half learnt
LATER_ROUNDS = 2 / 3  # their share of the first round's learning rate


def search_network(recipe: HeatmapRecipe, landmarks: int, regions: int = 0) -> HeatmapNetwork:
    return (FrozenNetwork if recipe.frozen else PyramidNetwork)(
        recipe.encoder,
        pretrained=recipe.pretrained and not recipe.from_starter,
        landmarks=landmarks,
        regions=regions,
        size=recipe.size,
    )


def zoom_network(recipe: HeatmapRecipe, landmarks: int, *, masks: bool) -> ZoomNetwork:
    return ZoomNetwork(
        recipe.zoom_encoder,
        pretrained=recipe.pretrained and not (masks and recipe.from_starter),
        landmarks=landmarks,
        regions=landmarks if masks else 0,
        size=ZOOM.size,
    )


def train_heatmap(job: Job, recipe: HeatmapRecipe, trainer: Trainer) -> Trained:
    if recipe.from_starter:
        template = starter_template(job)
        job = replace(job, guides=guide_regions(job))
    else:
        template = mean_shape([example.points for example in job.examples], recipe.size)
    networks = {NETWORK_FILE: train_search(job, recipe, trainer, template)}
    zoom = None
    if recipe.zoom:
        zoom = ZOOM_AFTER_FROZEN if recipe.frozen else ZOOM
        marks = list(range(len(template)))
        networks[ZOOM_FILE] = train_zoom(job, recipe, trainer, template, zoom, marks)
    return Trained(networks, template, zoom, guide_regions=job.guides)


def train_search(job: Job, recipe: HeatmapRecipe, trainer: Trainer, template: Points) -> Checked:
    network = search_network(recipe, len(template), len(job.masks))
    if recipe.from_starter and isinstance(network, PyramidNetwork):
        adopt(network, job, NETWORK_FILE)
    if job.protocol.landmarks and job.masks:
        network.mask_weight = MASKS_BESIDE_LANDMARKS
    network.to(trainer.fabric.device)
    count = len(job.examples)
    rounds = 1 + recipe.self_training if job.unread else 1
    validation = with_guides(job, job.validation)
    for turn in range(rounds):
        examples = _with_guesses(job, network, template, trainer) if turn else job.examples
        samples = Samples(
            with_guides(job, examples),
            template,
            size=recipe.size,
            bend=bend_for(count, strong=recipe.other_clinics),
            seed=recipe.seed + turn,
            strong=recipe.other_clinics,
        )
        part = Part(
            name=f"self_training_{turn}" if turn else "search",
            samples=samples,
            validation=[samples.plain(example) for example in validation],
            steps=math.ceil(recipe.steps(count) / rounds),
            epoch_steps=recipe.epoch_steps(len(examples)),
            batch=recipe.batch,
            learning_rate=recipe.learning_rate * (LATER_ROUNDS if turn else 1),
        )
        if isinstance(network, FrozenNetwork):
            trainer.fit(network.head, network.encoded(part, seed=recipe.seed))
        else:
            trainer.fit(network, part)
    return network, [samples[n][0][None] for n in range(3)]


def train_zoom(
    job: Job,
    recipe: HeatmapRecipe,
    trainer: Trainer,
    template: Points,
    zoom: Zoom,
    marks: list[int],
) -> Checked:
    torch.manual_seed(recipe.seed)  # whether or not the parts before it were run in this process
    count = len(job.examples)
    network = zoom_network(recipe, len(marks), masks=bool(job.protocol.regions))
    rate = recipe.learning_rate
    if recipe.from_starter and job.protocol.regions:
        adopt(network, job, ZOOM_FILE)
    elif recipe.from_starter:  # the starter has no such network for landmarks
        rate = max(rate, FRESH_RATE)
    patches = Patches(
        job.examples,
        template,
        zoom,
        marks=marks,
        bend=1.3 * bend_for(count, strong=recipe.other_clinics),
        seed=recipe.seed,
        strong=recipe.other_clinics,
    )
    per_view = min(PATCHES_A_VIEW, 3 * len(marks))
    part = Part(
        name="zoom",
        samples=patches,
        validation=[patch for example in job.validation for patch in patches.plain(example)],
        steps=math.ceil(recipe.zoom * recipe.steps(count)),
        epoch_steps=recipe.epoch_steps(count * len(marks) // per_view),
        batch=recipe.batch * per_view,
        learning_rate=rate,
    )
    trainer.fit(network, part)
    return network, [np.stack([patch for patch, *_ in patches.plain(job.examples[0])])]


def _with_guesses(
    job: Job, network: HeatmapNetwork, template: Points, trainer: Trainer
) -> list[Example]:
    """Add the network's own points on the unread films that it would not refuse."""
    locator = Locator(Answering(network).look, template, job.recipe)
    protocol = job.protocol
    strict = Calibration(validated=True)

    def guess(image: Path) -> Points | None:
        film = Film(decode(image).pixels)
        looks = locator.locate(film, needed=strict.min_confidence)
        points = protocol.squared(mean_points(looks))
        doubts = index_flags(protocol.main_index, points, looks, film.shape, protocol, strict)
        return points if recognised(looks, strict) and not any(doubts) else None

    unread = track(job.unread, "Looking at unread images", total=len(job.unread))
    # One process guesses for all, since hardware that rounds differently might refuse other films.
    guessed = list(map(guess, unread)) if trainer.fabric.is_global_zero else []
    pairs = zip(job.unread, trainer.fabric.broadcast(guessed), strict=True)
    guesses = [Example(image, points) for image, points in pairs if points is not None]
    repeats = max(1, math.ceil(len(guesses) / GUESSES_A_LABEL / len(job.examples)))
    return job.examples * repeats + guesses
