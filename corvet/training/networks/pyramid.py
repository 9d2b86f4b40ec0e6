"""A timm encoder under a light feature pyramid that gives heatmaps and masks."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from corvet.training.networks import encoders
from corvet.training.networks.heatmap import HeatmapNetwork, resized, standardised

WIDTH = 48


def _block(width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False),
        nn.Conv2d(width, width, 1, bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(inplace=True),
    )


class Pyramid(nn.Module):
    """Gives WIDTH features at the first of `strides`. `context` works on the coarsest ones."""

    def __init__(
        self,
        encoder: str,
        strides: tuple[int, ...],
        *,
        pretrained: bool,
        context: nn.Module | None = None,
    ) -> None:
        super().__init__()
        self.encoder = encoders.feature_encoder(encoder, strides, pretrained=pretrained, channels=1)
        self.lateral = nn.ModuleList(
            nn.Sequential(nn.Conv2d(count, WIDTH, 1, bias=False), nn.BatchNorm2d(WIDTH))
            for count in encoders.feature_info(self.encoder).channels()
        )
        self.blend = nn.ModuleList(_block(WIDTH) for _ in strides)
        self.context = context or nn.Identity()

    def forward(self, views: Tensor) -> Tensor:
        maps = [layer(one) for layer, one in zip(self.lateral, self.encoder(views), strict=True)]
        merged: Tensor = self.blend[-1](self.context(maps[-1]))
        for finer, blend in reversed(list(zip(maps[:-1], self.blend, strict=False))):
            merged = blend(finer + functional.interpolate(merged, finer.shape[2:], mode="bilinear"))
        return merged


class PyramidNetwork(HeatmapNetwork):
    strides: tuple[int, ...] = (4, 8, 16, 32)
    keeps_statistics = False  # of its batch norms, which a few small batches would only disturb

    def __init__(
        self, encoder: str, *, pretrained: bool, landmarks: int, size: int, regions: int = 0
    ) -> None:
        super().__init__(size, landmarks=landmarks, regions=regions)
        self.pyramid = Pyramid(encoder, self.strides, pretrained=pretrained)
        if pretrained:
            freeze_first_level(self.pyramid.encoder, size)
        self.head = self.last_layer(WIDTH, 1)

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.keeps_statistics)

    def forward(self, views: Tensor) -> tuple[Tensor]:
        return (resized(self.head(self.pyramid(standardised(views))), self.cells),)


class ZoomNetwork(PyramidNetwork):
    """Answers for a patch a landmark, in the landmarks' order. A region goes with its anchor."""

    strides = (4, 8, 16)
    sigma = 1.5

    def answer(self, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        kinds = outputs[0].split(self.landmarks, 1)
        own = torch.cat([kind.flatten(0, 1)[:: self.landmarks + 1] for kind in kinds])
        return super().answer((own[None],))


def freeze_first_level(encoder: nn.Module, size: int) -> None:
    """Its large maps take a quarter of a step, and pretraining has already taught it edges."""
    weights = list(encoder.parameters())
    with torch.enable_grad():
        first = encoder.eval()(torch.zeros(1, 1, size, size))[0]
        slopes = torch.autograd.grad(first.sum(), weights, allow_unused=True)
    for one, slope in zip(weights, slopes, strict=True):
        one.requires_grad_(slope is None)
