"""A small head on a frozen vision transformer. Views are encoded once and learnt from often."""

import math
from dataclasses import replace
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import Dataset

from corvet.training.data.samples import shuffled
from corvet.training.loop import Part, Sample
from corvet.training.networks import encoders
from corvet.training.networks.heatmap import HeatmapNetwork, resized, standardised
from corvet.util.progress import track

WIDTH = 96
DEPTH = 0.75  # share of the blocks that is kept; the last ones cost time and add nothing here
BATCHES_A_STEP = 4  # a step takes this many of the recipe's batches, since the head is cheap
SHOWINGS = 20  # how often each encoded view is learnt from
MOST_VIEWS = 4000  # 1.6 GB at the default size
ENCODED_TOGETHER = 4


class FrozenHead(HeatmapNetwork):
    """`forward` takes features, where other networks take views."""

    sigma = 2.0  # with a sharper target, its peak hops between vertebrae from look to look

    def __init__(self, channels: int, *, landmarks: int, size: int, regions: int) -> None:
        super().__init__(size, landmarks=landmarks, regions=regions)
        self.narrow = nn.Sequential(nn.Dropout2d(0.2), nn.Conv2d(channels, WIDTH, 1), nn.GELU())
        self.mix = nn.Sequential(
            nn.Conv2d(WIDTH, WIDTH, 5, padding=2, groups=WIDTH),
            nn.Conv2d(WIDTH, WIDTH, 1),
            nn.GELU(),
        )
        self.enlarge = nn.Sequential(nn.Conv2d(WIDTH, 2 * WIDTH, 1), nn.PixelShuffle(2), nn.GELU())
        self.last = self.last_layer(WIDTH // 2, 3)

    def forward(self, features: Tensor) -> tuple[Tensor]:
        narrow = self.narrow(features.float())
        return (resized(self.last(self.enlarge(narrow + self.mix(narrow))), self.cells),)


class Encoded(Dataset[Sample]):
    def __init__(self, samples: list[Sample], seed: int) -> None:
        self._samples, self._seed = samples, seed

    def __getitem__(self, number: int) -> Sample:
        return self._samples[shuffled(number, len(self._samples), self._seed)]


class FrozenNetwork(HeatmapNetwork):
    radius = 6.0

    def __init__(
        self, encoder: str, *, pretrained: bool, landmarks: int, size: int, regions: int = 0
    ) -> None:
        super().__init__(size, landmarks=landmarks, regions=regions)
        self.encoder = encoders.transformer_encoder(encoder, pretrained=pretrained, size=size)
        kept = math.ceil(DEPTH * len(self.encoder.blocks))
        self.encoder.blocks = self.encoder.blocks[:kept]
        self.encoder.eval().requires_grad_(False)
        self._levels = [kept * 2 // 3 - 1, kept - 1]
        self.head = FrozenHead(
            2 * self.encoder.embed_dim, landmarks=landmarks, size=size, regions=regions
        )

    def forward(self, views: Tensor) -> tuple[Tensor]:
        return self.head.forward(self._encode(views))

    def encoded(self, part: Part, *, seed: int) -> Part:
        """Encode a part's views, so that it can train the head alone."""
        batch = part.batch * BATCHES_A_STEP
        count = min(MOST_VIEWS, math.ceil(part.steps * batch / SHOWINGS))
        return replace(
            part,
            samples=Encoded(self._encode_all(part.samples, count), seed),
            validation=self._encode_all(part.validation, len(part.validation)),
            epoch_steps=math.ceil(count / batch),
            batch=batch,
        )

    def _encode_all(self, samples: Dataset[Sample] | list[Sample], count: int) -> list[Sample]:
        encoded: list[Sample] = []
        starts = range(0, count, ENCODED_TOGETHER)
        for start in track(starts, "Encoding views", total=len(starts)):
            group = [samples[n] for n in range(start, min(count, start + ENCODED_TOGETHER))]
            views = torch.from_numpy(np.stack([view for view, *_ in group]))
            features = self._encode(views.to(self.centres.device)).half().cpu().numpy()
            encoded += [(maps, *sample[1:]) for maps, sample in zip(features, group, strict=True)]
        return encoded

    def _encode(self, views: Tensor) -> Tensor:
        images = resized(standardised(views), self.encoder.patch_embed.img_size[0])
        maps = self.encoder.forward_intermediates(
            images.expand(-1, 3, -1, -1), self._levels, norm=True, intermediates_only=True
        )
        return torch.cat(cast(list[Tensor], maps), 1)
