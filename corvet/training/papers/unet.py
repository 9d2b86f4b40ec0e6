"""Jeong & Sung's network: an attention U-Net with an image pyramid and deep supervision."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from corvet.training.learner import Learner, Network
from corvet.training.networks.heatmap import resized

WIDTHS = (32, 64, 128, 256, 512)
FOCUS = 0.75  # the exponent of the focal Tversky loss


def _convolutions(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        *(
            layer
            for count in (inputs, outputs)
            for layer in (
                nn.Conv2d(count, outputs, 3, padding=1, bias=False),
                nn.BatchNorm2d(outputs),
                nn.ReLU(inplace=True),
            )
        )
    )


class Ascent(nn.Module):
    """One level up. The coarser map decides how much of each skipped pixel gets through."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.skipped = nn.Conv2d(width, width, 2, stride=2, bias=False)
        self.signal = nn.Conv2d(2 * width, width, 1)
        self.attention = nn.Sequential(nn.ReLU(), nn.Conv2d(width, 1, 1), nn.Sigmoid())
        self.enlarge = nn.ConvTranspose2d(2 * width, width, 2, stride=2)
        self.blend = _convolutions(2 * width, width)
        self.head = nn.Conv2d(width, 1, 1)

    def forward(self, coarse: Tensor, skipped: Tensor) -> tuple[Tensor, Tensor]:
        attention = self.attention(self.skipped(skipped) + self.signal(coarse))
        gated = skipped * resized(attention, skipped.shape[-1])
        features = self.blend(torch.cat([self.enlarge(coarse), gated], 1))
        return features, self.head(features)


class AttentionUnet(Learner):
    """For one region. `forward` gives logits at four scales, the finest last."""

    answers = ("masks",)

    def __init__(self, alpha: float) -> None:
        super().__init__()
        self.alpha = alpha
        first, *inner, last = WIDTHS
        self.first, self.last = _convolutions(1, first), _convolutions(inner[-1], last)
        self.glimpses = nn.ModuleList(nn.Conv2d(1, width, 3, padding=1) for width in inner)
        self.down = nn.ModuleList(_convolutions(width + width // 2, width) for width in inner)
        self.up = nn.ModuleList(Ascent(width) for width in reversed(WIDTHS[:-1]))

    def forward(self, views: Tensor) -> tuple[Tensor, ...]:
        image = views.float() / 255
        maps = [self.first(image)]
        for glimpse, down in zip(self.glimpses, self.down, strict=True):
            image, pooled = functional.avg_pool2d(image, 2), functional.max_pool2d(maps[-1], 2)
            maps.append(down(torch.cat([glimpse(image).relu(), pooled], 1)))
        features = self.last(functional.max_pool2d(maps[-1], 2))
        outputs = []
        for up, skipped in zip(self.up, reversed(maps), strict=True):
            features, logits = up(features, skipped)
            outputs.append(logits)
        return tuple(outputs)

    def loss(self, outputs: tuple[Tensor, ...], *targets: Tensor) -> Tensor:
        wanted = targets[0].float()
        losses = []
        for logits in outputs:
            target = functional.adaptive_avg_pool2d(wanted, logits.shape[-1])
            losses.append(1 - tversky(logits.sigmoid(), target, self.alpha))
        *inner, last = losses
        return last + sum(loss.clamp(min=1e-6) ** FOCUS for loss in inner)

    def shortfall(self, outputs: tuple[Tensor, ...], *targets: Tensor) -> Tensor:
        """One minus Dice."""
        return 1 - tversky((outputs[-1] > 0).float(), targets[0].float(), 0.5)

    def answer(self, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return (outputs[-1],)


class Together(Network):
    """The regions' trained networks, as one file."""

    answers = ("masks",)

    def __init__(self, networks: list[AttentionUnet]) -> None:
        super().__init__()
        self.networks = nn.ModuleList(networks)

    def forward(self, views: Tensor) -> tuple[Tensor, ...]:
        return tuple(network(views)[-1] for network in self.networks)

    def answer(self, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return (torch.cat(outputs, 1),)


def tversky(predicted: Tensor, wanted: Tensor, alpha: float) -> Tensor:
    """Compute a batch's Tversky index. `alpha` weighs misses, and 1 - `alpha` false positives."""
    hits = (predicted * wanted).sum()
    missed, extra = wanted.sum() - hits, predicted.sum() - hits
    return (hits + 1) / (hits + alpha * missed + (1 - alpha) * extra + 1)
