"""Training patches for the zoomed-in network, each near one landmark."""

from typing import NamedTuple

import numpy as np
from torch.utils.data import Dataset

from corvet.arrays import Floats, Points
from corvet.images import spaces
from corvet.images.decode import decode
from corvet.images.film import Film
from corvet.learn import augment
from corvet.learn.job import Example
from corvet.learn.loop import Sample
from corvet.learn.samples import shuffled
from corvet.measure.card import Zoom
from corvet.measure.zoom import patch_views
from corvet.parallel import in_parallel

SHIFT = 0.15  # of a patch: about the most by which the first network misses
MOST_BYTES = 2**31  # about a thousand large films; the rest are left out
NEIGHBOURS = 0.5  # the weight of other landmarks that lie well inside a patch


class Region(NamedTuple):
    """The part of a film that its patches can show."""

    film: Film
    points: Points
    views: list[Floats]


class Patches(Dataset[Sample]):
    def __init__(
        self, examples: list[Example], template: Points, zoom: Zoom, *, bend: float, seed: int
    ) -> None:
        self._template, self._zoom, self._bend, self._seed = template, zoom, bend, seed
        # Decoding a film for one patch would take longer than learning from it.
        self._regions, held = list[Region](), 0
        for region in in_parallel(self._load, examples):
            self._regions.append(region)
            if (held := held + region.film.nbytes) > MOST_BYTES:
                break

    def __getitem__(self, number: int) -> Sample:
        random, size = np.random.default_rng([self._seed, number, 1]), self._zoom.size
        choice = shuffled(number, len(self._regions) * len(self._template), self._seed)
        n, landmark = divmod(choice, len(self._template))
        film, points, views = self._regions[n]
        moved = augment.jitter(random, size, degrees=12, zoom=0.12, shift=SHIFT) @ views[landmark]
        grey, points = augment.render(
            random, film, moved, points, size=size, bend=self._bend, knots=3
        )
        return self._sample(grey, points, landmark)

    def plain(self, example: Example) -> list[Sample]:
        """Its patches, each set off by a fixed amount, or the middle would always be right."""
        (film, points, views), size = self._load(example), self._zoom.size
        random = np.random.default_rng(0)
        moved = [
            augment.jitter(random, size, degrees=1, zoom=0, shift=SHIFT / 2) @ v for v in views
        ]
        return [
            self._sample(film.view(view, size), spaces.apply(view, points), landmark)
            for landmark, view in enumerate(moved)
        ]

    def _sample(self, grey: np.ndarray, points: Points, landmark: int) -> Sample:
        near = spaces.inside(points, grey.shape, margin=-0.2 * len(grey))
        weights = np.float32(NEIGHBOURS) * near
        weights[landmark] = 1
        return grey[None].astype(np.float32), points.astype(np.float32), weights > 0, weights

    def _load(self, example: Example) -> Region:
        pixels = decode(example.image).pixels
        scale = self._zoom.scale * spaces.zoom(spaces.align(example.points, self._template))
        reach = self._zoom.size / scale
        left, top = (example.points.min(axis=0) - reach).clip(0).astype(int)
        right, bottom = (example.points.max(axis=0) + reach).astype(int) + 1
        film, points = Film(pixels[top:bottom, left:right]), example.points - [left, top]
        film.forget_detail(beyond=scale * 1.2)
        frame = spaces.align(points, self._template)
        return Region(film, points, patch_views(points, frame, self._zoom))
