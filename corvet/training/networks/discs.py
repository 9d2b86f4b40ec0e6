"""The disc finder: one heatmap for all disc spaces, and for each cell which disc it is nearest."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from corvet.domain.protocol import COUNTED
from corvet.inference import strip
from corvet.training.learner import Learner
from corvet.training.networks.heatmap import standardised
from corvet.training.networks.pyramid import WIDTH, Pyramid

ENCODER = "efficientnet_b0.ra_in1k"
NUMBERS = COUNTED + 1 + 2 * strip.BEYOND
HEAT_WEIGHT = 100.0  # since nearly every cell is empty
SMOOTHING = 0.03  # or the numbering grows surer than one hospital's dogs allow


class AlongTheSpine(nn.Module):
    """Lets each cell see the strip's whole length, where the first rib and the diaphragm are."""

    def __init__(self) -> None:
        super().__init__()
        self.steps = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(WIDTH, WIDTH, (3, 5), padding=(1, 2 * n), dilation=(1, n), bias=False),
                nn.BatchNorm2d(WIDTH),
                nn.ReLU(inplace=True),
            )
            for n in (1, 2, 4)
        )

    def forward(self, features: Tensor) -> Tensor:
        for step in self.steps:
            features = features + step(features)
        return features


class DiscNetwork(Learner):
    answers = ("discs", "numbers")

    def __init__(self, *, pretrained: bool) -> None:
        super().__init__()
        self.pyramid = Pyramid(ENCODER, (4, 8, 16), pretrained=pretrained, context=AlongTheSpine())
        self.head = nn.Conv2d(WIDTH, 1 + NUMBERS, 1)
        self.head.bias = nn.Parameter(torch.full((self.head.out_channels,), -4.0))

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.head(self.pyramid(_local_contrast(standardised(views))))
        return logits[:, 0], logits[:, 1:]

    def loss(self, outputs: tuple[Tensor, ...], *targets: Tensor) -> Tensor:
        heat, known, numbers = targets
        finding = functional.binary_cross_entropy_with_logits(outputs[0], heat, known)
        numbering = functional.cross_entropy(
            outputs[1], numbers, ignore_index=-1, reduction="sum", label_smoothing=SMOOTHING
        )
        return HEAT_WEIGHT * finding + numbering / (numbers >= 0).sum().clamp(min=1)

    def answer(self, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        """The probability of a disc in each cell, and that of each number."""
        return outputs[0].sigmoid(), outputs[1].softmax(1)


def _local_contrast(views: Tensor) -> Tensor:
    """Normalise contrast locally, since a spine's brightness varies by film and along it."""
    detail = views - _blurred(views)
    return detail / (_blurred(detail.square()).sqrt() + 0.1)


def _blurred(views: Tensor) -> Tensor:
    coarse = functional.avg_pool2d(views, 8)
    coarse = functional.avg_pool2d(coarse, 5, stride=1, padding=2, count_include_pad=False)
    return functional.interpolate(coarse, views.shape[2:], mode="bilinear")
