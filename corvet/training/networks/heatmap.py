"""Networks that give a heatmap for each landmark and a mask for each region."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from corvet.training.learner import Learner

STRIDE = 4  # view pixels to a heatmap cell
MASK_WEIGHT = 50.0  # the weight of the masks' loss against the heatmaps'
ANCHOR_SIGMA = 2.0  # an anchor is a vaguer place than a landmark


class HeatmapNetwork(Learner):
    """`forward` gives a logit for each cell of each landmark, and then of each region."""

    sigma = 1.0  # the width of the target Gaussian, in cells
    radius = 3.5  # of the window round a peak that gives its position and confidence
    mask_weight = MASK_WEIGHT
    centres: Tensor

    def __init__(self, size: int, *, landmarks: int, regions: int) -> None:
        super().__init__()
        self.cells, self.landmarks, self.regions = size // STRIDE, landmarks, regions
        if regions:
            self.answers = (*self.answers, "masks")
            self.widen_targets()
        self.register_buffer("centres", (torch.arange(self.cells) + 0.5) * STRIDE - 0.5)

    def widen_targets(self) -> None:
        self.sigma, self.radius = ANCHOR_SIGMA, 6.0

    def last_layer(self, channels: int, kernel: int) -> nn.Conv2d:
        layer = nn.Conv2d(channels, self.landmarks + self.regions, kernel, padding=kernel // 2)
        # "Not here" starts at about one in eight.
        biases = [2 - 2 * math.log(self.cells)] * self.landmarks + [-2.0] * self.regions
        layer.bias = nn.Parameter(torch.tensor(biases))
        return layer

    def loss(self, outputs: tuple[Tensor, ...], *targets: Tensor) -> Tensor:
        heat, masks = outputs[0].split([self.landmarks, self.regions], 1)
        loss = self._heat_loss(heat.contiguous(), *targets[:3])
        return loss + self.mask_weight * _mask_loss(masks, *targets[3:]) if self.regions else loss

    def _heat_loss(
        self, logits: Tensor, points: Tensor, present: Tensor, weights: Tensor
    ) -> Tensor:
        """Cross-entropy against a Gaussian at each point, or against "not here"."""
        offsets = (self.centres - points[..., None]) / (STRIDE * self.sigma)
        across, down = torch.softmax(-offsets.square() / 2, -1).unbind(2)
        at_target = torch.einsum("bkyx,bky,bkx->bk", logits, down, across)
        return ((_log_total(logits) - present * at_target) * weights).sum() / weights.sum()

    def answer(self, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        """Points in view space, and the probability that each is near where it is put."""
        logits, masks = outputs[0][:, : self.landmarks], outputs[0][:, self.landmarks :]
        top, peak = logits.flatten(2).max(2)
        heat = (logits - top[..., None, None]).exp()
        peaks = torch.stack([self.centres[peak % self.cells], self.centres[peak // self.cells]], -1)
        points, mass = self._centroid(heat, peaks)
        # A second window, centred off the grid, takes out the pull toward the peak's cell.
        points, mass = self._centroid(heat, points)
        return (points, mass / (heat.sum((2, 3)) + (-top).exp()), masks)[: len(self.answers)]

    def _centroid(self, heat: Tensor, near: Tensor) -> tuple[Tensor, Tensor]:
        window = (self.radius + 0.5 - ((self.centres - near[..., None]) / STRIDE).abs()).clamp(0, 1)
        weights = heat * window[:, :, 0, None, :] * window[:, :, 1, :, None]
        margins = torch.stack([weights.sum(2), weights.sum(3)], 2)
        mass = margins.sum(-1)
        return (margins * self.centres).sum(-1) / mass, mass[..., 0]


def _mask_loss(logits: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy, and Dice so that a small region counts as much as a large one."""
    logits, wanted = resized(logits.contiguous(), wanted.shape[-1]), wanted.float()
    entropy = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    predicted = logits.sigmoid()
    # Squares, so that a cell which the edge crosses is best given its true share.
    misses = (predicted - wanted).square().sum((2, 3))
    dice = misses / ((predicted.square() + wanted.square()).sum((2, 3)) + 1)
    return ((entropy.mean((2, 3)) + dice) * weights).sum() / weights.sum().clamp(min=1)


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
