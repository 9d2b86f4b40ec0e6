"""Training strips for the disc finder, laid along the spine as badly as a first guess can be."""

import numpy as np
from numpy.random import Generator
from torch.utils.data import Dataset

from corvet.inference import strip
from corvet.io.images import spaces
from corvet.io.images.decode import decode
from corvet.io.images.film import Film
from corvet.training.data import augment
from corvet.training.data.other_clinics import superimpose
from corvet.training.data.samples import shuffled
from corvet.training.job import Example
from corvet.training.loop import Sample
from corvet.util.arrays import Floats, Points
from corvet.util.parallel import in_parallel

# In vertebrae, along and across. A disc's place in the strip must not give away its number.
SHIFT = (2.0, 0.6)
ZOOM = 0.33
SIGMA = (0.09, 0.14)  # of the target, in vertebrae, along and across
MARKED = 0.55  # vertebrae past the first and last disc, beyond which discs have no marks
HIDDEN, ELSEWHERE = 0.3, 0.06  # shares of the strips


class Strips(Dataset[Sample]):
    """A sample is a strip, its map of discs, where that map holds, and each cell's disc number."""

    def __init__(self, examples: list[Example], *, seed: int) -> None:
        self._examples, self._seed = examples, seed
        kept = list(dict.fromkeys(examples))
        self._films = dict(zip(kept, in_parallel(_load, kept), strict=True))

    def __getitem__(self, number: int) -> Sample:
        random = np.random.default_rng([self._seed, number, 2])
        film, discs, view = self._films[self._pick(number)]
        elsewhere = random.random() < ELSEWHERE
        matrix = _misplaced(random, elsewhere=elsewhere) @ view
        grey, (points,) = augment.render(
            random, film, matrix, [discs], shape=strip.SHAPE, bend=0.025, knots=2, strong=True
        )
        if random.random() < 0.3:
            other, _, its_view = self._films[self._pick(int(random.integers(2**31)))]
            ribs = _misplaced(random, elsewhere=True) @ its_view
            superimpose(random, grey, other.view(ribs, strip.SHAPE))
        hidden = np.zeros(strip.SHAPE, bool)
        if random.random() < HIDDEN:
            hidden = _hide(random, grey, points)
        heat, known, numbers = _targets(points, hidden, elsewhere=elsewhere)
        return grey[None], heat, known, numbers

    def _pick(self, number: int) -> Example:
        return self._examples[shuffled(number, len(self._examples), self._seed)]


def _load(example: Example) -> tuple[Film, Points, Floats]:
    assert example.discs is not None
    discs = example.discs
    view = strip.strip_view(discs[[0, -1]], example.points.mean(axis=0))
    film = Film(decode(example.image).pixels)
    film.forget_detail(beyond=spaces.zoom(view) * np.exp(ZOOM))
    return film, discs, view


def _misplaced(random: Generator, *, elsewhere: bool) -> Floats:
    """Move a strip at random. `elsewhere` puts it over the ribs, which are spaced like discs."""
    scale = np.exp(random.triangular(-ZOOM, 0, ZOOM) + random.uniform(-0.1, 0.1) * np.array([0, 1]))
    slant = np.array([[1, random.uniform(-0.15, 0.15)], [0, 1]])
    linear = spaces.turn(random.triangular(-14, 0, 14)) @ slant @ np.diag(scale)
    shift = np.array([random.uniform(-1, 1), random.triangular(-1, 0, 1)]) * SHIFT
    if elsewhere:
        shift[1] = -random.uniform(4, 7)
    return spaces.affine(linear, strip.MIDDLE, strip.MIDDLE + shift * strip.VERTEBRA)


def _hide(random: Generator, grey: Floats, discs: Points) -> np.ndarray:
    """Lay a collimator, the film's edge or a label over part of the spine."""
    way = spaces.turn(random.triangular(-40, 0, 40))
    start = discs[random.choice([0, -1, random.integers(len(discs))])]
    x, y = start + random.uniform(-1, 1, 2) * [1.5, 0.3] * strip.VERTEBRA
    rows, columns = np.ogrid[: strip.SHAPE[0], : strip.SHAPE[1]]
    along, across = (a * (columns - x) + b * (rows - y) for a, b in way)
    if random.random() < 0.5:
        hidden = along * np.sign(x - discs[:, 0].mean()) > 0
    else:
        width, height = random.uniform(0.4, 1.5, 2) * strip.VERTEBRA
        hidden = (np.abs(along) < width) & (np.abs(across) < height)
    shade = random.choice([0, 0, 255, grey.mean(), random.uniform(0, 255)])
    grey[hidden] = shade + random.normal(0, random.choice([0, 0, 3, 10]), hidden.sum())
    if random.random() < 0.3:  # strokes, as of a label's writing
        strokes = augment.smooth_field(random, strip.SHAPE, knots=24, channels=1) > 0.7
        grey[hidden & strokes] = 255 if shade < 128 else 0
    return np.asarray(hidden)


def _targets(discs: Points, hidden: np.ndarray, *, elsewhere: bool) -> tuple[Floats, ...]:
    y, x = strip.cell_centres(0)[:, None], strip.cell_centres(1)
    covered = hidden[strip.STRIDE // 2 :: strip.STRIDE, strip.STRIDE // 2 :: strip.STRIDE]
    vertebra = np.linalg.norm(discs[-1] - discs[0]) / (len(discs) - 1)
    across = (x - discs[:, 0, None, None]) / SIGMA[0]
    down = (y - discs[:, 1, None, None]) / SIGMA[1]
    heat = np.exp(-(across**2 + down**2) / (2 * vertebra**2)).max(axis=0) * ~covered
    # The spine goes on past the marks, near enough straight for numbering its discs.
    reach = strip.BEYOND + 0.5
    before = discs[0] + reach * (discs[0] - discs[2]) / 2
    after = discs[-1] + reach * (discs[-1] - discs[-3]) / 2
    line = np.vstack([before, discs, after])
    place = np.interp(x, line[:, 0], [-reach, *range(len(discs)), len(discs) - 1 + reach])
    off = np.abs(y - np.interp(x, *line.T)) / vertebra
    marked = (place > -MARKED) & (place < len(discs) - 1 + MARKED)
    known = marked | covered | elsewhere
    numbered = (off < 0.6) & (x > before[0]) & (x < after[0])
    numbers = np.where(numbered, np.round(place + strip.BEYOND), -1)
    last = len(discs) - 1 + 2 * strip.BEYOND
    return (
        heat.astype(np.float32),
        known.astype(np.float32),
        numbers.clip(-1, last).astype(np.int64),
    )
