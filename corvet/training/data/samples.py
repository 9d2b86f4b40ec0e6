"""Training views. Sample n depends on the seed and n alone, whichever process draws it."""

from functools import lru_cache

import numpy as np
from numpy.random import Generator
from torch.utils.data import Dataset

from corvet.io.images import spaces
from corvet.io.images.decode import decode
from corvet.io.images.film import Film
from corvet.training.data import augment
from corvet.training.data.other_clinics import collimate, superimpose
from corvet.training.job import Example
from corvet.training.loop import Sample
from corvet.util.arrays import Floats, Points
from corvet.util.parallel import in_parallel

KEPT_FILMS = 2500  # under 2 GB at the default size; any more are decoded each time

# Shares of the kinds of view. The rest are close views.
WHOLE, WRONG = 0.22, 0.10
CUT = 0.15  # the share of all views that are cut through the anatomy


def shuffled(number: int, count: int, seed: int) -> int:
    """Which of `count` examples sample `number` shows. Each comes once an epoch."""
    epoch, place = divmod(number, count)
    return int(_order(count, seed, epoch)[place])


@lru_cache(maxsize=4)
def _order(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch, 0]).permutation(count)


def bend_for(labels: int, *, strong: bool = False) -> float:
    """Choose how far to bend a view, as a share of it. Bends make up for having few patients."""
    return float(np.interp(0 if strong else labels, [5, 100], [0.022, 0.008]))


class Samples(Dataset[Sample]):
    """Whole films, close views, and films lying the wrong way, in which nothing is to be found.

    With `strong`, they are also framed and processed as other clinics' films are.
    """

    def __init__(
        self,
        examples: list[Example],
        template: Points,
        *,
        size: int,
        bend: float,
        seed: int,
        strong: bool = False,
    ) -> None:
        self._examples, self._template, self._strong = examples, template, strong
        self._size, self._bend, self._seed = size, bend, seed
        kept = list(dict.fromkeys(examples))[:KEPT_FILMS]
        self._films = dict(zip(kept, in_parallel(self._load, kept), strict=True))

    def __getitem__(self, number: int) -> Sample:
        random = np.random.default_rng([self._seed, number])
        example = self._examples[shuffled(number, len(self._examples), self._seed)]
        film, close = self._films.get(example) or self._load(example)
        wrong = random.random() < WRONG
        matrix = self._pose(random, film, close, wrong=wrong)
        drawn = [example.points, *example.outlines]
        grey, (points, *outlines) = augment.render(
            random,
            film,
            matrix,
            drawn,
            shape=(self._size, self._size),
            bend=self._bend,
            knots=5,
            strong=self._strong,
        )
        if self._strong:
            self._clutter(random, grey, np.concatenate([points, *outlines]))
        if random.random() < 0.3:
            augment.blot(random, grey)
        present = spaces.inside(points, grey.shape) & (not wrong)
        # Otherwise the model would measure a heart that is cut off, up to the film's edge.
        if random.random() < CUT:
            present &= augment.cut_off(random, grey, points)
        masks = augment.mask_targets(outlines, self._size, not wrong)
        return grey[None], points, present, np.ones(len(points), np.float32), *masks

    def plain(self, example: Example) -> Sample:
        """Return an example's close view with no augmentation, as measuring would see it."""
        film, close = self._load(example)
        points = spaces.apply(close, example.points).astype(np.float32)
        view = film.view(close, self._size).astype(np.float32)
        outlines = [spaces.apply(close, outline) for outline in example.outlines]
        present = spaces.inside(points, view.shape)
        masks = augment.mask_targets(outlines, len(view), 1)
        return view[None], points, present, np.ones_like(points[:, 0]), *masks

    def _clutter(self, random: Generator, grey: Floats, anatomy: Points) -> None:
        if random.random() < 0.3:
            film, close = list(self._films.values())[random.integers(len(self._films))]
            anywhere = augment.jitter(random, self._size, degrees=180, zoom=0.3, shift=0.4)
            superimpose(random, grey, film.view(anywhere @ close, self._size))
        if random.random() < 0.35:
            collimate(random, grey, anatomy)

    def _pose(self, random: Generator, film: Film, close: Floats, *, wrong: bool) -> Floats:
        wider = 0.1 if self._strong else 0
        if random.random() < (0.6 if wrong else WHOLE):
            matrix = spaces.whole_film(film.shape, self._size, spaces.nearest_orientation(close))
            moved = augment.jitter(random, self._size, degrees=30, zoom=0.35 + wider, shift=0.12)
        else:
            matrix = close
            moved = augment.jitter(random, self._size, degrees=12, zoom=0.12 + wider, shift=0.06)
        if wrong:
            middle = spaces.centre((self._size, self._size))
            orientation = spaces.ORIENTATIONS[random.integers(1, len(spaces.ORIENTATIONS))]
            moved = spaces.affine(orientation, middle, middle) @ moved
        return np.asarray(moved @ matrix)

    def _load(self, example: Example) -> tuple[Film, Floats]:
        film = Film(decode(example.image).pixels)
        close = spaces.align(example.points, self._template)
        film.forget_detail(beyond=spaces.zoom(close) * 1.2)
        return film, close
