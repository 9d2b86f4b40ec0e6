"""Training patches for the zoomed-in network, each near one landmark or small region."""

from typing import NamedTuple

import numpy as np
from torch.utils.data import Dataset

from corvet.inference.card import Zoom
from corvet.inference.zoom import patch_views
from corvet.io.images import spaces
from corvet.io.images.decode import decode
from corvet.io.images.film import Film
from corvet.training.data import augment
from corvet.training.data.samples import shuffled
from corvet.training.job import Example
from corvet.training.loop import Sample
from corvet.util.arrays import Floats, Points
from corvet.util.parallel import in_parallel

SHIFT = 0.15  # a share of a patch: about the most by which the first network misses
MOST_BYTES = 2**31  # about a thousand large films; the rest are left out
NEIGHBOURS = 0.5  # the weight of other landmarks that lie well inside a patch


class Crop(NamedTuple):
    """The part of a film that its patches can show."""

    film: Film
    drawn: list[Points]  # the points that get a patch, and then any outlines
    views: list[Floats]


class Patches(Dataset[Sample]):
    """`marks` are the points that get a patch. An example's outlines, if any, go one with each."""

    def __init__(
        self,
        examples: list[Example],
        template: Points,
        zoom: Zoom,
        *,
        marks: list[int],
        bend: float,
        seed: int,
        strong: bool = False,
    ) -> None:
        self._marks, self._strong = marks, strong
        self._template, self._zoom, self._bend, self._seed = template, zoom, bend, seed
        # Decoding a film for one patch would take longer than learning from it.
        self._crops: list[Crop] = []
        held = 0
        for crop in in_parallel(self._load, examples):
            self._crops.append(crop)
            held += crop.film.nbytes
            if held > MOST_BYTES:
                break

    def __getitem__(self, number: int) -> Sample:
        random = np.random.default_rng([self._seed, number, 1])
        size = self._zoom.size
        choice = shuffled(number, len(self._crops) * len(self._marks), self._seed)
        n, landmark = divmod(choice, len(self._marks))
        film, drawn, views = self._crops[n]
        moved = augment.jitter(random, size, degrees=12, zoom=0.12, shift=SHIFT) @ views[landmark]
        grey, drawn = augment.render(
            random,
            film,
            moved,
            drawn,
            shape=(size, size),
            bend=self._bend,
            knots=3,
            strong=self._strong,
        )
        return self._sample(grey, drawn, landmark)

    def plain(self, example: Example) -> list[Sample]:
        """Cut an example's patches with fixed offsets, or the middle would always be right."""
        film, drawn, views = self._load(example)
        random = np.random.default_rng(0)
        size = self._zoom.size
        samples = []
        for landmark, view in enumerate(views):
            moved = augment.jitter(random, size, degrees=1, zoom=0, shift=SHIFT / 2) @ view
            in_patch = [spaces.apply(moved, points) for points in drawn]
            samples.append(self._sample(film.view(moved, size), in_patch, landmark))
        return samples

    def _sample(self, grey: np.ndarray, drawn: list[Points], landmark: int) -> Sample:
        points, *outlines = drawn
        near = spaces.inside(points, grey.shape, margin=-0.2 * len(grey))
        weights = np.float32(NEIGHBOURS) * near
        weights[landmark] = 1
        masks = augment.mask_targets(outlines, len(grey), weights)
        patch = grey[None].astype(np.float32)
        return patch, points.astype(np.float32), weights > 0, weights, *masks

    def _load(self, example: Example) -> Crop:
        pixels = decode(example.image).pixels
        scale = self._zoom.scale * spaces.zoom(spaces.align(example.points, self._template))
        reach = self._zoom.size / scale
        marked = example.points[self._marks]
        left, top = (marked.min(axis=0) - reach).clip(0).astype(int)
        right, bottom = (marked.max(axis=0) + reach).astype(int) + 1
        film = Film(pixels[top:bottom, left:right])
        film.forget_detail(beyond=scale * 1.2)
        frame = spaces.align(example.points - [left, top], self._template)
        drawn = [points - [left, top] for points in (marked, *example.outlines)]
        return Crop(film, drawn, patch_views(drawn[0], frame, self._zoom))
