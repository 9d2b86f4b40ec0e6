"""Try a recipe on a blank view, so that a wrong one fails before any work is done."""

import timm
import torch

from corvet.errors import CorvetError
from corvet.learn.loop import choose_device
from corvet.learn.network import HeatmapNetwork
from corvet.learn.recipe import Recipe


def try_recipe(recipe: Recipe) -> None:
    choose_device(recipe.device)
    if not timm.is_model(recipe.encoder):
        raise CorvetError(f"timm has no encoder {recipe.encoder!r}. Mend `encoder` in params.yaml.")
    try:
        network = HeatmapNetwork(
            recipe.encoder, landmarks=1, size=recipe.size, pretrained=recipe.pretrained
        )
        with torch.no_grad():
            network.eval()(torch.zeros(1, 1, recipe.size, recipe.size))
    except (AssertionError, RuntimeError, TypeError, ValueError) as error:
        raise CorvetError(
            f"{recipe.encoder} gives no feature maps at {recipe.size} pixels ({error}). "
            "Mend `encoder` or `size` in params.yaml."
        ) from None
