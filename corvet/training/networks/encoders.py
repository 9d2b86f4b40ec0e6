"""Encoders by name: timm's, and torchvision's GoogLeNet. Cached weights need no network."""

import logging
from typing import Any, NamedTuple, cast

import timm
import torch
import torchvision
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from timm.models import EfficientNetFeatures, FeatureInfo, MobileNetV3Features, VisionTransformer
from torch import nn

from corvet.errors import CorvetError, TransientError

GOOGLENET = "googlenet"
WEIGHTS_FILE = "model.safetensors"

# timm warns that we leave out the classifier, which is the point of an encoder.
logging.getLogger("timm.models._builder").setLevel(logging.ERROR)


class Colours(NamedTuple):
    """How an encoder expects red, green and blue from 0 to 1 to be standardised."""

    mean: tuple[float, ...] = (0.5, 0.5, 0.5)
    std: tuple[float, ...] = (0.5, 0.5, 0.5)


def is_encoder(name: str) -> bool:
    return name == GOOGLENET or timm.is_model(name)


def colours(name: str) -> Colours:
    config = timm.models.get_pretrained_cfg(name)
    return Colours(config.mean, config.std) if config else Colours()


def pooled_encoder(name: str, *, pretrained: bool, size: int) -> nn.Module:
    """Build an encoder that takes three channels and gives one vector for each image."""
    if name == GOOGLENET:
        return _googlenet(pretrained=pretrained)
    config = timm.models.get_pretrained_cfg(name)
    sized = {"img_size": size} if config and config.fixed_input_size else {}
    return _timm(name, pretrained=pretrained, num_classes=0, **sized)


def feature_encoder(
    name: str, strides: tuple[int, ...], *, pretrained: bool, channels: int
) -> nn.Module:
    """Build an encoder that gives a map for each stride, without the layers past the last."""
    available = feature_info(_timm(name, pretrained=False, features_only=True)).reduction()
    if missing := set(strides) - set(available):
        raise ValueError(f"it has no feature map of stride {min(missing)}")
    levels = [available.index(stride) for stride in strides]
    encoder = _timm(
        name, pretrained=pretrained, features_only=True, out_indices=levels, in_chans=channels
    )
    # These two families keep, and run, the blocks that nothing reads.
    if isinstance(encoder, EfficientNetFeatures | MobileNetV3Features):
        encoder.blocks = encoder.blocks[: encoder.feature_info.get("stage")[-1]]
    return encoder


def transformer_encoder(name: str, *, pretrained: bool, size: int) -> VisionTransformer:
    """Build a vision transformer for images as near to `size` as its patches allow."""
    with torch.device("meta"):
        shape = _timm(name, pretrained=False)
    if not isinstance(shape, VisionTransformer):
        raise ValueError("`frozen: true` needs a plain vision transformer")
    patch = cast(tuple[int, int], shape.patch_embed.patch_size)[0]
    fitted = round(size / patch) * patch
    return cast(VisionTransformer, _timm(name, pretrained=pretrained, img_size=fitted))


def feature_info(encoder: nn.Module) -> FeatureInfo:
    return cast(FeatureInfo, encoder.feature_info)


def _timm(name: str, *, pretrained: bool, **options: Any) -> nn.Module:
    overlay = {"file": _pretrained_file(name)} if pretrained else None
    return timm.create_model(name, pretrained=pretrained, pretrained_cfg_overlay=overlay, **options)


def _pretrained_file(name: str) -> str:
    config = timm.models.get_pretrained_cfg(name)
    if config is None or not config.hf_hub_id:
        raise CorvetError(f"timm has no pretrained {name}. Name another encoder in params.yaml.")
    cached = try_to_load_from_cache(config.hf_hub_id, WEIGHTS_FILE)
    if isinstance(cached, str):
        return cached
    try:
        return str(hf_hub_download(config.hf_hub_id, WEIGHTS_FILE))
    except OSError as error:
        raise _not_downloaded(name, "huggingface.co", "HF_HOME", error) from None


def _googlenet(*, pretrained: bool) -> nn.Module:
    network = torchvision.models.GoogLeNet(aux_logits=False, init_weights=False)
    if pretrained:
        try:
            weights = torchvision.models.GoogLeNet_Weights.IMAGENET1K_V1.get_state_dict(
                progress=False, check_hash=True
            )
        except OSError as error:
            raise _not_downloaded(GOOGLENET, "download.pytorch.org", "TORCH_HOME", error) from None
        network.load_state_dict({k: v for k, v in weights.items() if not k.startswith("aux")})
    network.fc = nn.Identity()
    return cast(nn.Module, network)


def _not_downloaded(name: str, host: str, variable: str, error: OSError) -> CorvetError:
    return TransientError(
        f"The weights of {name} could not be downloaded from {host}: {error}\n"
        f"Connect once, point {variable} at a copy of the cache of a machine that has them, "
        "or set `pretrained: false` in params.yaml."
    )
