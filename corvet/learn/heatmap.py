"""Heatmaps, one a landmark: their loss, and the points that they stand for."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from corvet.learn.network import Network

STRIDE = 4  # view pixels to a heatmap cell


class HeatmapNetwork(Network):
    """`forward` gives a logit for each landmark and cell."""

    sigma = 1.0  # of the target, in cells
    radius = 3.5  # of the window round a peak that gives its position and confidence
    centres: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.cells = size // STRIDE
        self.first_bias = 2 - 2 * math.log(self.cells)  # "not here" starts at about one in eight
        self.register_buffer("centres", (torch.arange(self.cells) + 0.5) * STRIDE - 0.5)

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
        window = (self.radius + 0.5 - ((self.centres - near[..., None]) / STRIDE).abs()).clamp(0, 1)
        weights = heat * window[:, :, 0, None, :] * window[:, :, 1, :, None]
        margins = torch.stack([weights.sum(2), weights.sum(3)], 2)
        mass = margins.sum(-1)
        return (margins * self.centres).sum(-1) / mass, mass[..., 0]


def _log_total(logits: Tensor) -> Tensor:
    """One more outcome, with a fixed logit of zero, lets the network say "not here"."""
    return functional.softplus(logits.flatten(2).logsumexp(2))


def standardised(views: Tensor) -> Tensor:
    centred = views.float() - views.float().mean((2, 3), keepdim=True)
    return centred / (centred.square().mean((2, 3), keepdim=True).sqrt() + 1)


def resized(maps: Tensor, size: int) -> Tensor:
    if maps.shape[-1] == size:
        return maps
    return functional.interpolate(maps, size=(size, size), mode="bilinear")
