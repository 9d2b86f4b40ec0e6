"""Train the disc finder. Only the starter's labels mark the discs, so studies never do this."""

import math

import torch

from corvet.training.data.strips import Strips
from corvet.training.job import Job
from corvet.training.loop import Part, Trainer
from corvet.training.networks.discs import DiscNetwork
from corvet.training.trained import Checked

STEPS = 0.3  # as a share of the first network's steps


def train_discs(job: Job, trainer: Trainer) -> Checked:
    recipe = job.recipe
    torch.manual_seed(recipe.seed)  # whether or not the parts before it were run in this process
    network = DiscNetwork(pretrained=recipe.pretrained)
    strips = Strips(job.examples, seed=recipe.seed)
    part = Part(
        name="discs",
        samples=strips,
        validation=[],
        steps=math.ceil(STEPS * recipe.steps(len(job.examples))),
        epoch_steps=recipe.epoch_steps(len(job.examples)),
        batch=recipe.batch,
        learning_rate=recipe.learning_rate,
    )
    trainer.fit(network, part)
    return network, [strips[n][0][None] for n in range(3)]
