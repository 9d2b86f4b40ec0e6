"""A timm encoder under a light feature pyramid that gives a heatmap a landmark."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from corvet.learn import encoders
from corvet.learn.network import Network
from corvet.learn.recipe import Recipe

STRIDE = 4  # view pixels to a heatmap cell
WIDTH = 48
RADIUS = 3.5  # of the window round a peak that gives its position and confidence, in cells


def _block(width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False),
        nn.Conv2d(width, width, 1, bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(inplace=True),
    )


class HeatmapNetwork(Network):
    strides: tuple[int, ...] = (4, 8, 16, 32)
    sigma = 1.0  # of the target, in cells
    centres: Tensor

    def __init__(self, recipe: Recipe, *, landmarks: int, size: int) -> None:
        super().__init__()
        self.encoder = encoders.feature_encoder(
            recipe.encoder, self.strides, pretrained=recipe.pretrained, channels=1
        )
        if recipe.pretrained:
            _freeze_first_level(self.encoder, size)
        self.lateral = nn.ModuleList(
            nn.Sequential(nn.Conv2d(count, WIDTH, 1, bias=False), nn.BatchNorm2d(WIDTH))
            for count in encoders.feature_info(self.encoder).channels()
        )
        self.blend = nn.ModuleList(_block(WIDTH) for _ in self.strides)
        self.head = nn.Conv2d(WIDTH, landmarks, 1)
        self.cells = size // STRIDE
        nn.init.constant_(self.get_parameter("head.bias"), 2 - 2 * math.log(self.cells))
        self.register_buffer("centres", (torch.arange(self.cells) + 0.5) * STRIDE - 0.5)

    def forward(self, views: Tensor) -> tuple[Tensor]:
        """A logit for each landmark and cell."""
        centred = views.float() - views.float().mean((2, 3), keepdim=True)
        spread = centred.square().mean((2, 3), keepdim=True).sqrt()
        maps, merged = self.encoder(centred / (spread + 1)), None
        for one, lateral, blend in reversed(list(zip(maps, self.lateral, self.blend, strict=True))):
            finer = lateral(one)
            merged = blend(finer if merged is None else finer + _resize(merged, finer.shape[-1]))
        return (_resize(self.head(merged), self.cells),)

    def loss(self, outputs: tuple[Tensor, ...], *targets: Tensor) -> Tensor:
        """Cross-entropy against a Gaussian at each point, or against "not here"."""
        (logits,), (points, present, weights) = outputs, targets
        logits = logits.contiguous()
        offsets = (self.centres - points[..., None]) / (STRIDE * self.sigma)
        across, down = torch.softmax(-offsets.square() / 2, -1).unbind(2)
        at_target = torch.einsum("bkyx,bky,bkx->bk", logits, down, across)
        return ((_log_total(logits) - present * at_target) * weights).sum() / weights.sum()

    def answer(self, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        """Points in view space, and the probability that each is near where it is put."""
        (logits,) = outputs
        top, peak = logits.flatten(2).max(2)
        heat = (logits - top[..., None, None]).exp()
        peaks = torch.stack([self.centres[peak % self.cells], self.centres[peak // self.cells]], -1)
        points, mass = self._centroid(heat, peaks)
        # A second window, centred off the grid, takes out the pull toward the peak's cell.
        points, mass = self._centroid(heat, points)
        return points, mass / (heat.sum((2, 3)) + (-top).exp())

    def _centroid(self, heat: Tensor, near: Tensor) -> tuple[Tensor, Tensor]:
        window = (RADIUS + 0.5 - ((self.centres - near[..., None]) / STRIDE).abs()).clamp(0, 1)
        weights = heat * window[:, :, 0, None, :] * window[:, :, 1, :, None]
        margins = torch.stack([weights.sum(2), weights.sum(3)], 2)
        mass = margins.sum(-1)
        return (margins * self.centres).sum(-1) / mass, mass[..., 0]


class ZoomNetwork(HeatmapNetwork):
    """Answers for a patch a landmark, in the landmarks' order."""

    strides = (4, 8, 16)
    sigma = 1.4

    def answer(self, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        (logits,) = outputs
        own = logits.flatten(0, 1)[:: logits.shape[1] + 1]
        return super().answer((own[None],))


def _log_total(logits: Tensor) -> Tensor:
    """One more outcome, with a fixed logit of zero, lets the network say "not here"."""
    return functional.softplus(logits.flatten(2).logsumexp(2))


def _freeze_first_level(encoder: nn.Module, size: int) -> None:
    """Its large maps take a quarter of a step, and pretraining has already taught it edges."""
    weights = list(encoder.parameters())
    first = encoder.eval()(torch.zeros(1, 1, size, size))[0]
    slopes = torch.autograd.grad(first.sum(), weights, allow_unused=True)
    for one, slope in zip(weights, slopes, strict=True):
        one.requires_grad_(slope is None)


def _resize(maps: Tensor, size: int) -> Tensor:
    if maps.shape[-1] == size:
        return maps
    return functional.interpolate(maps, size=(size, size), mode="bilinear")
