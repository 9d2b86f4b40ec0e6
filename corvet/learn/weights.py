"""Find an encoder's pretrained weights, asking the network only when they are not cached."""

import logging

import timm
from huggingface_hub import hf_hub_download, try_to_load_from_cache

from corvet.errors import CorvetError

WEIGHTS_FILE = "model.safetensors"

# timm warns that we leave out the classifier, which is the point of a feature encoder.
logging.getLogger("timm.models._builder").setLevel(logging.ERROR)


def pretrained_file(encoder: str) -> str:
    config = timm.models.get_pretrained_cfg(encoder)
    if config is None or not config.hf_hub_id:
        raise CorvetError(f"timm has no pretrained {encoder}. Name another encoder in params.yaml.")
    cached = try_to_load_from_cache(config.hf_hub_id, WEIGHTS_FILE)
    if isinstance(cached, str):
        return cached
    try:
        return str(hf_hub_download(config.hf_hub_id, WEIGHTS_FILE))
    except OSError as error:
        raise CorvetError(
            f"The weights of {encoder} could not be downloaded from huggingface.co: {error}\n"
            "Connect once, or point HF_HOME at a copy of the cache of a machine that has them."
        ) from None
