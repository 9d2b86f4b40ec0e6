"""Li & Zhang's ablations and baselines, as changes to the `rvt` preset."""

from typing import NamedTuple

BASELINES = {
    "GoogLeNet": "googlenet",
    "VGG16": "vgg16.tv_in1k",
    "ResNet50": "resnet50.a1_in1k",
    "DenseNet201": "densenet201.tv_in1k",
    "Inception v3": "inception_v3.tv_in1k",
    "Xception": "legacy_xception.tf_in1k",
    "Inception-ResNet v2": "inception_resnet_v2.tf_in1k",
    "NASNet-Large": "nasnetalarge.tf_in1k",
    "EfficientNet-B7": "tf_efficientnet_b7.ra_in1k",
    "ViT": "vit_base_patch16_224.augreg_in1k",
    "ConViT": "convit_base.fb_in1k",
    "BEiT-Large": "beit_large_patch16_224.in22k_ft_in22k_in1k",
}


class Variant(NamedTuple):
    title: str
    changes: dict[str, object]


RVT = Variant("RVT", {"fusion": 2, "orthogonal": True, "loss": "both"})


def _variant(title: str, **changes: object) -> Variant:
    return Variant(title, RVT.changes | changes)


GROUPS: dict[str, list[Variant]] = {
    "modules": [
        _variant("No fusion, no orthogonal layer", fusion=0, orthogonal=False),
        _variant("No orthogonal layer", orthogonal=False),
        _variant("No fusion", fusion=0),
    ],
    "block": [_variant(f"Block {block} fused", fusion=block) for block in (3, 4)],
    "loss": [
        _variant("MSE alone", loss="mse"),
        _variant("Cross-entropy alone", loss="ce"),
        _variant("As a classifier", loss="classes"),
    ],
    "baselines": [
        _variant(title + suffix, encoder=encoder, fusion=0, **changes)
        for title, encoder in BASELINES.items()
        for suffix, changes in (
            ("", {}),
            (", no orthogonal layer", {"orthogonal": False}),
            (", as a classifier", {"loss": "classes"}),
        )
    ],
}


def variants(groups: tuple[str, ...]) -> list[Variant]:
    """List the whole model, and then the variants that it is compared with."""
    return [RVT, *(variant for group in dict.fromkeys(groups) for variant in GROUPS[group])]
