"""Whether an image is like the training ones. Regression has no doubt of its own to give."""

import torch
from torch import Tensor, nn


class Familiarity(nn.Module):
    """Scores how near an image lies to the training images' mean, from 0 to 1.

    The score is a half at `limit` times the distance that holds nine training images in ten.
    """

    usual: Tensor

    def __init__(self, width: int, *, limit: float) -> None:
        super().__init__()
        self._limit = limit
        self.register_buffer("usual", torch.ones(2, width))

    def remember(self, descriptions: Tensor) -> None:
        spread = descriptions.std(0, correction=0)
        # Well above rounding, even for one image.
        floor = 0.3 * spread.mean() + 0.01 * descriptions.abs().mean() + 1e-6
        self.usual = torch.stack([descriptions.mean(0), spread + floor])
        self.usual[1] *= self._limit * self._distance(descriptions).quantile(0.9).clamp(min=0.1)

    def forward(self, descriptions: Tensor) -> Tensor:
        return torch.sigmoid(16 * (1 - self._distance(descriptions)))

    def _distance(self, descriptions: Tensor) -> Tensor:
        mean, spread = self.usual
        return torch.square((descriptions - mean) / spread).mean(1, keepdim=True).sqrt()


def texture(views: Tensor) -> Tensor:
    """Measure fine and coarse contrast, which expose a blank or noisy film where features fail."""
    steps = [(views[..., gap:] - views[..., :-gap]).abs().mean((1, 2, 3)) for gap in (1, 8)]
    return (torch.stack(steps, 1) + 0.1).log()
