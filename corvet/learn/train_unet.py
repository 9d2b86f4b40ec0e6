"""Train as Jeong & Sung do: a network a region, on centre crops, with no augmentation."""

import numpy as np
import torch
from torch.utils.data import Dataset

from corvet.images import spaces
from corvet.images.decode import decode
from corvet.images.film import Film
from corvet.images.outlines import filled
from corvet.learn.job import Example, Job
from corvet.learn.loop import Part, Sample, Trainer
from corvet.learn.samples import KEPT_FILMS, shuffled
from corvet.learn.trained import Trained
from corvet.learn.unet import AttentionUnet, Together
from corvet.measure.card import NETWORK_FILE
from corvet.measure.outliner import centre_crop
from corvet.parallel import in_parallel
from corvet.recipe import UnetRecipe

EVEN_ALPHA = 0.5  # which is Dice, for a region that `alpha` does not name


class Crops(Dataset[Sample]):
    def __init__(self, examples: list[Example], region: int, recipe: UnetRecipe) -> None:
        self._examples, self._region, self._recipe = examples, region, recipe
        self._kept = list(in_parallel(self.draw, examples[:KEPT_FILMS]))

    def __getitem__(self, number: int) -> Sample:
        n = shuffled(number, len(self._examples), self._recipe.seed)
        return self._kept[n] if n < KEPT_FILMS else self.draw(self._examples[n])

    def draw(self, example: Example) -> Sample:
        matrix, view = centre_crop(Film(decode(example.image).pixels), self._recipe.size)
        outline = spaces.apply(matrix, example.outlines[self._region])
        return view[None], filled(outline, view.shape)[None]


def train_unet(job: Job, recipe: UnetRecipe, trainer: Trainer) -> Trained:
    networks, count = [], len(job.examples)
    for n, region in enumerate(job.protocol.regions):
        torch.manual_seed(recipe.seed + n)  # whether or not the others were trained in this process
        crops = Crops(job.examples, n, recipe)
        networks.append(AttentionUnet(recipe.alpha.get(region, EVEN_ALPHA)))
        part = Part(
            name=region,
            samples=crops,
            validation=list(in_parallel(crops.draw, job.validation)),
            steps=recipe.steps(count),
            epoch_steps=recipe.epoch_steps(count),
            batch=recipe.batch,
            learning_rate=recipe.learning_rate,
        )
        trainer.fit(networks[-1], part)
    views = [crops[0][0][None].astype(np.float32)]
    return Trained({NETWORK_FILE: (Together(networks), views)}, np.empty((0, 2)))
