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
        maps = [
            layer(level) for layer, level in zip(self.lateral, self.encoder(views), strict=True)
        ]
        merged: Tensor = self.blend[-1](self.context(maps[-1]))
        for finer, blend in reversed(list(zip(maps[:-1], self.blend, strict=False))):
            merged = blend(finer + functional.interpolate(merged, finer.shape[2:], mode="bilinear"))
        return merged


class PyramidNetwork(HeatmapNetwork):
    strides: tuple[int, ...] = (4, 8, 16, 32)
    keeps_statistics = False  # freezes the batch norms, which a few small batches would disturb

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
    """Takes one patch for each landmark, in their order. A region goes with its anchor."""

    strides = (4, 8, 16)
    sigma = 1.5

    def answer(self, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        kinds = outputs[0].split(self.landmarks, 1)
        # Patch n answers only for landmark n.
        diagonal = torch.cat([kind.flatten(0, 1)[:: self.landmarks + 1] for kind in kinds])
        return super().answer((diagonal[None],))


def freeze_first_level(encoder: nn.Module, size: int) -> None:
    """Freeze the first level, which costs a quarter of a step and already knows edges."""
    parameters = list(encoder.parameters())
    with torch.enable_grad():
        first = encoder.eval()(torch.zeros(1, 1, size, size))[0]
        gradients = torch.autograd.grad(first.sum(), parameters, allow_unused=True)
    for parameter, gradient in zip(parameters, gradients, strict=True):
        parameter.requires_grad_(gradient is None)
