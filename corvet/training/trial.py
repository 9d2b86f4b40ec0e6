"""Build, run and export a recipe's networks, so that a wrong one fails before any work."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from corvet.domain.protocol import Protocol
from corvet.domain.recipe import AnyRecipe, HeatmapRecipe, RegressionRecipe
from corvet.errors import CorvetError
from corvet.training.export import Answering, write_onnx
from corvet.training.hardware import make_fabric
from corvet.training.learner import Network
from corvet.training.networks.encoders import is_encoder
from corvet.training.papers.regression import RegressionNetwork
from corvet.training.train_heatmap import ZOOM, search_network, zoom_network


def try_recipe(recipe: AnyRecipe, protocol: Protocol) -> None:
    make_fabric(recipe)
    regions, size = len(protocol.regions), recipe.size
    count = len(protocol.landmarks) or regions
    if isinstance(recipe, HeatmapRecipe):
        keys = "`encoder`, `frozen` or `size`"
        _try(lambda: search_network(recipe, count, regions), recipe.encoder, size, keys)
        if recipe.zoom:
            build = partial(zoom_network, recipe, count, masks=bool(regions))
            _try(build, recipe.zoom_encoder, ZOOM.size, "`zoom_encoder`", views=count)
    elif isinstance(recipe, RegressionRecipe):
        keys = "`encoder`, `fusion` or `size`"
        start = np.zeros((count, 2))
        _try(lambda: RegressionNetwork(recipe, protocol, start), recipe.encoder, size, keys)


def _try(
    build: Callable[[], Network], encoder: str, size: int, keys: str, *, views: int = 1
) -> None:
    if not is_encoder(encoder):
        raise CorvetError(f"timm has no encoder {encoder!r}. Mend its name in params.yaml.")
    noise = np.random.default_rng(0).uniform(0, 255, (views, 1, size, size)).astype(np.float32)
    try:
        network = build()
        Answering(network).look(noise)  # the exporter would bury a wrong shape in its own report
    except (AssertionError, AttributeError, RuntimeError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise CorvetError(
            f"{encoder} cannot serve at {size} pixels ({cause}). Mend {keys} in params.yaml."
        ) from None
    with tempfile.TemporaryDirectory() as scratch:
        write_onnx(network, Path(scratch) / "trial.onnx", noise)
