"""Start a study's networks from the starter's weights."""

from pathlib import Path

import numpy as np
from safetensors.torch import load_file, save

from corvet.inference.card import NETWORK_FILE, ModelCard, point_names
from corvet.io.images import spaces
from corvet.training.job import Job
from corvet.training.learner import Network
from corvet.training.networks.pyramid import PyramidNetwork, freeze_first_level
from corvet.util.arrays import Points


def weights_file(folder: Path, network_file: str) -> Path:
    return (folder / network_file).with_suffix(".safetensors")


def save_weights(network: Network, path: Path) -> None:
    """Save kernels in 16 bits, which halves the file. Batch statistics keep their full range."""
    state = network.state_dict().items()
    tensors = {k: (v.half() if v.dim() > 1 else v).cpu().contiguous() for k, v in state}
    path.write_bytes(save(tensors))  # `save_file` would let only its owner read it


def starter_card(job: Job) -> ModelCard:
    assert job.starter
    return ModelCard.load(job.starter)


def starter_rows(job: Job) -> list[int]:
    """Where each point that the job learns is among those that the starter gives."""
    card = starter_card(job)
    known = point_names(card.protocol, card.small_regions)
    return [known.index(name) for name in point_names(job.protocol, card.small_regions)]


def starter_template(job: Job) -> Points:
    """Reuse the starter's template, so that the network still sees the views that it knows."""
    card, size = starter_card(job), job.recipe.size
    resize = spaces.resizing((card.size, card.size), (size, size))
    return spaces.apply(resize, np.array(card.template)[starter_rows(job)])


def adopt(network: PyramidNetwork, job: Job, network_file: str) -> None:
    """Load the starter's weights, with the outputs that this job has no labels for left out."""
    assert job.starter
    card, weights = starter_card(job), load_file(weights_file(job.starter, network_file))
    if network_file == NETWORK_FILE:
        regions = list(card.protocol.regions)
        masks = [len(card.template) + regions.index(name) for name in job.masks]
        for key in ("head.weight", "head.bias"):
            weights[key] = weights[key][starter_rows(job) + masks]
        network.widen_targets()  # as the starter learnt them
    network.load_state_dict(weights | {"centres": network.centres})
    freeze_first_level(network.pyramid.encoder, job.recipe.size)
    network.keeps_statistics = True
