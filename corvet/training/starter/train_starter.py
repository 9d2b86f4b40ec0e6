"""Train the starter: one first network for landmarks and regions, and the disc finder."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from corvet.domain.recipe import HeatmapRecipe
from corvet.inference.card import DISCS_FILE
from corvet.training.fine_tuning import save_weights, weights_file
from corvet.training.hardware import make_fabric, tune_process
from corvet.training.job import Job
from corvet.training.loop import Trainer
from corvet.training.starter.train_discs import train_discs
from corvet.training.train import write_networks
from corvet.training.train_masks import train_masks
from corvet.training.trained import Trained

HALVED_FROM = 1000  # values; smaller tensors are not worth a step of their own


def train_starter(job: Job, recipe: HeatmapRecipe) -> Trained:
    """Write the networks, and beside each the weights from which studies go on."""
    fabric = make_fabric(recipe)
    tune_process(fabric)
    torch.manual_seed(recipe.seed)
    trainer = Trainer(fabric, recipe, job.checkpoints, job.fingerprint)
    trained = train_masks(job, recipe, trainer)
    networks = trained.networks | {DISCS_FILE: train_discs(job, trainer)}
    write_networks(job.folder, networks)
    for name, (network, _) in trained.networks.items():
        save_weights(network, weights_file(job.folder, name))
    for name in networks:
        _halve(job.folder / name)
    return trained


def _halve(path: Path) -> None:
    """Store kernels in 16 bits, to keep the package small. They are widened as the file opens."""
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size >= HALVED_FROM:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            widen = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    onnx.save(model, path)
