"""Training views. Sample n depends on the seed and n alone, whichever process draws it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from torch.utils.data import Dataset

from corvet.arrays import Floats, Points
from corvet.images import spaces
from corvet.images.decode import decode
from corvet.images.film import Film
from corvet.learn import augment

KEPT_FILMS = 2500  # under 2 GB at the default size; any more are decoded each time

# Shares of the kinds of view. The rest are close views.
WHOLE, WRONG = 0.22, 0.10
CUT = 0.15  # of views of any kind


@dataclass(frozen=True, eq=False)
class Example:
    image: Path
    points: Points


Sample = tuple[Floats, Floats, np.ndarray]


class Samples(Dataset[Sample]):
    """Whole films, close views, and films lying the wrong way, in which nothing is to be found."""

    def __init__(self, examples: list[Example], template: Points, *, size: int, seed: int) -> None:
        self.examples, self.size, self.seed = examples, size, seed
        self._close = [spaces.align(example.points, template) for example in examples]
        self._order = np.random.default_rng(seed).permutation(len(examples))
        # With few labels, bending has to stand in for the variety of real patients.
        self._bend = size * float(np.interp(len(examples), [5, 100], [0.022, 0.008]))
        self._films = [self._load(n) for n in range(min(len(examples), KEPT_FILMS))]

    def __getitem__(self, number: int) -> Sample:
        random = np.random.default_rng([self.seed, number])
        turn, place = divmod(number, len(self.examples))
        n = int(np.random.default_rng([self.seed, turn, 0]).permutation(self._order)[place])
        film = self._films[n] if n < KEPT_FILMS else self._load(n)
        wrong = random.random() < WRONG
        matrix = self._pose(random, film, self._close[n], wrong=wrong)
        bend = augment.smooth_field(random, self.size, knots=5, channels=2)
        bend *= np.float32(random.uniform(0, self._bend))
        grey = augment.expose(random, film.view(matrix, self.size, bend=bend))
        if random.random() < 0.3:
            augment.blot(random, grey)
        points = augment.follow_bend(spaces.apply(matrix, self.examples[n].points), bend)
        present = spaces.inside(points, grey.shape) & (not wrong)
        # Or it would measure a heart that the film cuts short, to where the film ends.
        if random.random() < CUT:
            present &= augment.cut_off(random, grey, points)
        return grey[None], points.astype(np.float32), present

    def _pose(self, random: Generator, film: Film, close: Floats, *, wrong: bool) -> Floats:
        if random.random() < (0.6 if wrong else WHOLE):
            matrix = spaces.whole_film(film.shape, self.size, spaces.nearest_orientation(close))
            moved = augment.jitter(random, self.size, degrees=30, zoom=0.35, shift=0.12)
        else:
            matrix = close
            moved = augment.jitter(random, self.size, degrees=12, zoom=0.12, shift=0.06)
        if wrong:
            middle = spaces.centre((self.size, self.size))
            orientation = spaces.ORIENTATIONS[random.integers(1, len(spaces.ORIENTATIONS))]
            moved = spaces.affine(orientation, middle, middle) @ moved
        return moved @ matrix

    def _load(self, n: int) -> Film:
        film = Film(decode(self.examples[n].image).pixels)
        film.forget_detail(beyond=spaces.zoom(self._close[n]) * 1.2)
        return film
