"""Train as Jeong & Sung do: a network a region, on centre crops, with no augmentation."""

from functools import partial

import numpy as np
import torch

from corvet.images import spaces
from corvet.images.decode import decode
from corvet.images.film import Film
from corvet.images.outlines import filled
from corvet.learn.fixed_views import FixedViews
from corvet.learn.job import Example, Job
from corvet.learn.loop import Sample, Trainer
from corvet.learn.trained import Trained
from corvet.learn.unet import AttentionUnet, Together
from corvet.measure.card import NETWORK_FILE
from corvet.measure.outliner import centre_crop
from corvet.recipe import UnetRecipe

EVEN_ALPHA = 0.5  # which is Dice, for a region that `alpha` does not name


def _crop(region: int, size: int, example: Example) -> Sample:
    matrix, view = centre_crop(Film(decode(example.image).pixels), size)
    outline = spaces.apply(matrix, example.outlines[region])
    return view[None], filled(outline, view.shape)[None]


def train_unet(job: Job, recipe: UnetRecipe, trainer: Trainer) -> Trained:
    networks = []
    for n, region in enumerate(job.protocol.regions):
        torch.manual_seed(recipe.seed + n)  # whether or not the others were trained in this process
        crops = FixedViews(job, partial(_crop, n, recipe.size))
        networks.append(AttentionUnet(recipe.alpha.get(region, EVEN_ALPHA)))
        trainer.fit(networks[-1], crops.part(region, job))
    views = [crops[0][0][None].astype(np.float32)]
    return Trained({NETWORK_FILE: (Together(networks), views)}, np.empty((0, 2)))
