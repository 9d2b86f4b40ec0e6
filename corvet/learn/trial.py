"""Try a recipe on a blank view, so that a wrong one fails before any work is done."""

import numpy as np
import torch

from corvet.errors import CorvetError
from corvet.learn.encoders import is_encoder
from corvet.learn.hardware import make_fabric
from corvet.learn.heatmap import HeatmapNetwork
from corvet.learn.network import Network
from corvet.learn.recipe import AnyRecipe, HeatmapRecipe
from corvet.learn.regression import RegressionNetwork
from corvet.protocol.model import Protocol


def try_recipe(recipe: AnyRecipe, protocol: Protocol) -> None:
    make_fabric(recipe)
    if not is_encoder(recipe.encoder):
        raise CorvetError(f"timm has no encoder {recipe.encoder!r}. Mend `encoder` in params.yaml.")
    try:
        with torch.no_grad():
            _network(recipe, protocol).eval()(torch.zeros(1, 1, recipe.size, recipe.size))
    except (AssertionError, RuntimeError, TypeError, ValueError) as error:
        pooled = not isinstance(recipe, HeatmapRecipe) and not recipe.fusion
        fault = "cannot run" if pooled else "gives no feature maps"
        fix = ", or set `fusion: 0`" if not pooled and not isinstance(recipe, HeatmapRecipe) else ""
        raise CorvetError(
            f"{recipe.encoder} {fault} at {recipe.size} pixels ({error}). "
            f"Mend `encoder` or `size` in params.yaml{fix}."
        ) from None


def _network(recipe: AnyRecipe, protocol: Protocol) -> Network:
    if isinstance(recipe, HeatmapRecipe):
        return HeatmapNetwork(recipe, landmarks=len(protocol.landmarks), size=recipe.size)
    return RegressionNetwork(recipe, protocol, np.zeros((len(protocol.landmarks), 2)))
