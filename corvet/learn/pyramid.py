"""A timm encoder under a light feature pyramid that gives heatmaps and masks."""

import torch
from torch import Tensor, nn

from corvet.learn import encoders
from corvet.learn.heatmap import HeatmapNetwork, resized, standardised

WIDTH = 48


def _block(width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False),
        nn.Conv2d(width, width, 1, bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(inplace=True),
    )


class PyramidNetwork(HeatmapNetwork):
    strides: tuple[int, ...] = (4, 8, 16, 32)

    def __init__(
        self, encoder: str, *, pretrained: bool, landmarks: int, size: int, regions: int = 0
    ) -> None:
        super().__init__(size, landmarks=landmarks, regions=regions)
        self.encoder = encoders.feature_encoder(
            encoder, self.strides, pretrained=pretrained, channels=1
        )
        if pretrained:
            _freeze_first_level(self.encoder, size)
        self.lateral = nn.ModuleList(
            nn.Sequential(nn.Conv2d(count, WIDTH, 1, bias=False), nn.BatchNorm2d(WIDTH))
            for count in encoders.feature_info(self.encoder).channels()
        )
        self.blend = nn.ModuleList(_block(WIDTH) for _ in self.strides)
        self.head = self.last_layer(WIDTH, 1)

    def forward(self, views: Tensor) -> tuple[Tensor]:
        maps, merged = self.encoder(standardised(views)), None
        for one, lateral, blend in reversed(list(zip(maps, self.lateral, self.blend, strict=True))):
            finer = lateral(one)
            merged = blend(finer if merged is None else finer + resized(merged, finer.shape[-1]))
        return (resized(self.head(merged), self.cells),)


class ZoomNetwork(PyramidNetwork):
    """Answers for a patch a landmark, in the landmarks' order. A region goes with its anchor."""

    strides = (4, 8, 16)
    sigma = 1.5

    def answer(self, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        kinds = outputs[0].split(self.landmarks, 1)
        own = torch.cat([kind.flatten(0, 1)[:: self.landmarks + 1] for kind in kinds])
        return super().answer((own[None],))


def _freeze_first_level(encoder: nn.Module, size: int) -> None:
    """Its large maps take a quarter of a step, and pretraining has already taught it edges."""
    weights = list(encoder.parameters())
    with torch.enable_grad():
        first = encoder.eval()(torch.zeros(1, 1, size, size))[0]
        slopes = torch.autograd.grad(first.sum(), weights, allow_unused=True)
    for one, slope in zip(weights, slopes, strict=True):
        one.requires_grad_(slope is None)
