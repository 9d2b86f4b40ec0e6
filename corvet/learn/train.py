"""From labelled images to a model folder."""

from pathlib import Path

import numpy as np
import torch

from corvet.learn.checkpoint import Checkpoint
from corvet.learn.export import export
from corvet.learn.loop import fit
from corvet.learn.network import HeatmapNetwork
from corvet.learn.recipe import Recipe
from corvet.learn.samples import Example, Samples
from corvet.learn.template import mean_shape
from corvet.measure.card import CARD_FILE, NETWORK_FILE, ModelCard, Training
from corvet.progress import track
from corvet.protocol.model import Protocol


def train(
    examples: list[Example],
    protocol: Protocol,
    recipe: Recipe,
    folder: Path,
    *,
    synthetic: bool,
    checkpoint: Checkpoint,
) -> list[float]:
    """Write the model into `folder`, and return each step's loss."""
    template = mean_shape([example.points for example in examples], recipe.size)
    torch.manual_seed(recipe.seed)
    network = HeatmapNetwork(
        recipe.encoder,
        landmarks=len(protocol.landmarks),
        size=recipe.size,
        pretrained=recipe.pretrained,
    )
    samples = Samples(examples, template, size=recipe.size, seed=recipe.seed)
    steps = recipe.steps(len(examples))
    title = f"Training on {len(examples)} images"
    losses = list(track(fit(network, samples, recipe, checkpoint), title, total=steps))
    folder.mkdir(parents=True, exist_ok=True)
    export(network, folder / NETWORK_FILE, np.stack([samples[n][0] for n in range(4)]))
    ModelCard(
        protocol=protocol,
        synthetic=synthetic,
        size=recipe.size,
        template=template.round(3).tolist(),
        training=Training(recipe=recipe, images=[example.image.stem for example in examples]),
    ).save(folder / CARD_FILE)
    checkpoint.path.unlink(missing_ok=True)
    return losses
