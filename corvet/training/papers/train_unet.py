"""Train as Jeong & Sung do: a network a region, on centre crops, with no augmentation."""

from functools import partial

import numpy as np
import torch

from corvet.domain.recipe import UnetRecipe
from corvet.inference.card import NETWORK_FILE
from corvet.inference.outliner import centre_crop
from corvet.io.images import spaces
from corvet.io.images.decode import decode
from corvet.io.images.film import Film
from corvet.io.images.outlines import filled
from corvet.training.job import Example, Job
from corvet.training.loop import Sample, Trainer
from corvet.training.papers.fixed_views import FixedViews
from corvet.training.papers.unet import AttentionUnet, Together
from corvet.training.trained import Trained

EVEN_ALPHA = 0.5  # gives Dice loss, for a region that `alpha` does not name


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
