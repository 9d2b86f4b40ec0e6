"""A timm encoder under a light feature pyramid that gives a heatmap a landmark."""

import math
from typing import cast

import timm
import torch
from timm.models import FeatureInfo
from torch import Tensor, nn
from torch.nn import functional

from corvet.learn.weights import pretrained_file

STRIDE = 4  # view pixels to a heatmap cell
WIDTH = 48
SIGMA = 1.0  # of the target, in cells
RADIUS = 3.5  # of the window round a peak that gives its position and confidence, in cells


def _block(width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False),
        nn.Conv2d(width, width, 1, bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(inplace=True),
    )


class HeatmapNetwork(nn.Module):
    """Takes views (batch, 1, size, size) of grey values from 0 to 255."""

    def __init__(self, encoder: str, *, landmarks: int, size: int, pretrained: bool) -> None:
        super().__init__()
        self.encoder = timm.create_model(
            encoder,
            pretrained=pretrained,
            pretrained_cfg_overlay={"file": pretrained_file(encoder)} if pretrained else None,
            features_only=True,
            in_chans=1,
        )
        levels = cast(FeatureInfo, self.encoder.feature_info).get_dicts()
        self.used = [n for n, level in enumerate(levels) if level["reduction"] >= STRIDE]
        channels = [levels[n]["num_chs"] for n in self.used]
        self.lateral = nn.ModuleList(
            nn.Sequential(nn.Conv2d(count, WIDTH, 1, bias=False), nn.BatchNorm2d(WIDTH))
            for count in channels
        )
        self.blend = nn.ModuleList(_block(WIDTH) for _ in channels)
        self.head = nn.Conv2d(WIDTH, landmarks, 1)
        self.cells = size // STRIDE
        nn.init.constant_(self.get_parameter("head.bias"), 2 - 2 * math.log(self.cells))
        self.centres: Tensor
        self.register_buffer("centres", (torch.arange(self.cells) + 0.5) * STRIDE - 0.5)

    def log_heatmaps(self, views: Tensor) -> tuple[Tensor, Tensor]:
        """Log probabilities that each landmark is in each cell, and that it is in none."""
        centred = views - views.mean((2, 3), keepdim=True)
        spread = centred.square().mean((2, 3), keepdim=True).sqrt()
        features = self.encoder(centred / (spread + 1))
        merged = None
        for level, lateral, blend in reversed(
            list(zip(self.used, self.lateral, self.blend, strict=True))
        ):
            finer = lateral(features[level])
            merged = blend(finer if merged is None else finer + _resize(merged, finer.shape[-1]))
        logits = _resize(self.head(merged), self.cells).float().contiguous()
        # One more outcome with a fixed logit of zero lets the network say "not here".
        total = functional.softplus(logits.flatten(2).logsumexp(2))
        return logits - total[..., None, None], -total

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor]:
        """Points in view space, and the probability that each is near where it is put."""
        log_heatmaps, _ = self.log_heatmaps(views)
        top, peak = log_heatmaps.flatten(2).max(2)
        peaks = torch.stack([self.centres[peak % self.cells], self.centres[peak // self.cells]], -1)
        points, mass = self._centroid(log_heatmaps - top[..., None, None], peaks)
        # A second window, centred off the grid, takes out the pull toward the peak's cell.
        points, mass = self._centroid(log_heatmaps - top[..., None, None], points)
        return points, mass * top.exp()

    def loss(self, views: Tensor, points: Tensor, present: Tensor) -> Tensor:
        """Cross-entropy against a Gaussian at each point, or against "not here"."""
        log_heatmaps, log_absent = self.log_heatmaps(views)
        across, down = torch.softmax(-self._squared_offsets(points) / (2 * SIGMA**2), -1).unbind(2)
        log_target = torch.einsum("bkyx,bky,bkx->bk", log_heatmaps, down, across)
        return -torch.where(present, log_target, log_absent).mean()

    def _squared_offsets(self, points: Tensor) -> Tensor:
        return ((self.centres - points[..., None]) / STRIDE).square()

    def _centroid(self, log_weights: Tensor, near: Tensor) -> tuple[Tensor, Tensor]:
        window = (RADIUS + 0.5 - ((self.centres - near[..., None]) / STRIDE).abs()).clamp(0, 1)
        weights = log_weights.exp() * window[:, :, 0, None, :] * window[:, :, 1, :, None]
        margins = torch.stack([weights.sum(2), weights.sum(3)], 2)
        mass = margins.sum(-1)
        return (margins * self.centres).sum(-1) / mass, mass[..., 0]


def _resize(maps: Tensor, size: int) -> Tensor:
    if maps.shape[-1] == size:
        return maps
    return functional.interpolate(maps, size=(size, size), mode="bilinear")
