"""Count vertebrae: find every disc space along a line, and tell which is the first to count."""

from dataclasses import dataclass

import numpy as np

from corvet.domain.protocol import COUNTED
from corvet.inference import strip
from corvet.inference.runtime import Session
from corvet.io.images import spaces
from corvet.io.images.film import Film
from corvet.util.arrays import Floats, Points

GROWTH = 1.015  # each vertebra is this much longer than the one before it
TEETH = np.cumsum([0, *GROWTH ** np.arange(COUNTED)])
TEETH = COUNTED * (TEETH / TEETH[-1] - 0.5)  # each disc, in vertebrae from the line's middle
SPACINGS = strip.VERTEBRA * np.geomspace(0.66, 1.5, 56)
NUMBERING = 0.5  # the weight of the discs' numbers, beside that of their heat
PULL = 0.02  # toward the given line, for each squared vertebra away from it

SEEN = 0.1  # the least heat of a disc that was seen, and not just inferred from its neighbours
CLEAR = 0.3  # the least mean heat of a count
HIDDEN = 0.3  # a share of the median heat: a soft film dims every disc, and a label only one
UNEVEN = 0.2  # the most by which a vertebra may differ from its expected length
AGREE = 0.15  # the most by which two looks at a disc may differ, in vertebrae
MOST_LOOKS = 4
FEWEST_PIXELS = 5  # no disc can show if a vertebra is shorter
HALF_A_BODY = 0.3  # half the height of a vertebral body, in vertebrae


@dataclass(frozen=True, eq=False)
class Count:
    """The disc spaces, from the front of the first vertebra to the back of the last."""

    discs: Points  # their ventral ends, in film space
    heat: Floats  # how plainly each was seen, from 0 to 1
    repeated: bool = False  # whether a second look found the same discs

    @property
    def ends(self) -> Points:
        return self.discs[[0, -1]]

    @property
    def vertebra(self) -> float:
        """The mean length of a vertebra, in pixels."""
        return float(np.linalg.norm(self.discs[-1] - self.discs[0])) / COUNTED

    @property
    def clear(self) -> bool:
        """Both ends were seen, at most one disc between was not, and the vertebrae are even."""
        if not self.repeated:
            return False
        if self.heat[1::2].mean() < self.heat[::2].mean() / 2:
            return False  # a comb of half the spacing has only every other tooth on a disc
        seen = self.heat >= SEEN
        lengths = np.linalg.norm(np.diff(self.discs, axis=0), axis=1) / np.diff(TEETH)
        even = np.abs(lengths / np.median(lengths) - 1).max() <= UNEVEN
        ends_seen = self.heat[[0, -1]].min() >= max(SEEN, HIDDEN * float(np.median(self.heat)))
        return bool(ends_seen and (~seen).sum() <= 1 and self.heat.mean() >= CLEAR and even)

    def place(self, point: Floats) -> float:
        """How far along the spine a point lies, in vertebrae from the first disc."""
        along = (self.discs[-1] - self.discs[0]) / np.linalg.norm(self.discs[-1] - self.discs[0])
        return _in_vertebrae(float(point @ along), self.discs @ along)

    def span(self, ends: Points) -> float:
        """How many vertebrae a line along the spine covers."""
        return abs(self.place(ends[1]) - self.place(ends[0]))

    def covered_by(self, length: float) -> float:
        """Count the vertebrae that a length covers from the first disc (Buchanan's method)."""
        return _in_vertebrae(length, np.linalg.norm(self.discs - self.discs[0], axis=1))

    def first_body(self, below: Floats) -> Floats:
        """The middle of the first vertebra's body."""
        return np.asarray(self.discs[:2].mean(axis=0) - HALF_A_BODY * self.axes(below)[1])

    def axes(self, below: Floats) -> Floats:
        """One vertebra along the spine and one toward the chest, as rows, in film space."""
        return strip.spine_axes(self.ends, below)


@dataclass(frozen=True, eq=False)
class DiscFinder:
    network: Session

    def count(self, film: Film, ends: Points, below: Floats) -> Count:
        """Count near the line `ends`, which may be two vertebrae off. `below` is in the chest."""
        if np.linalg.norm(ends[1] - ends[0]) < COUNTED * FEWEST_PIXELS:
            return Count(np.linspace(ends[0], ends[1], COUNTED + 1), np.zeros(COUNTED + 1))
        looks = [self._look(film, ends, below)]
        while len(looks) < MOST_LOOKS and looks[-1].heat.max() >= SEEN:
            latest = self._look(film, looks[-1].ends, below)
            for earlier in reversed(looks):
                apart = np.linalg.norm(latest.discs - earlier.discs, axis=1).max()
                if apart <= AGREE * latest.vertebra:
                    discs = (earlier.discs + latest.discs) / 2
                    heat = (earlier.heat + latest.heat) / 2
                    return Count(discs, heat * spaces.inside(discs, film.shape), repeated=True)
            looks.append(latest)
        return looks[-1]

    def _look(self, film: Film, ends: Points, below: Floats) -> Count:
        view = strip.strip_view(ends, below)
        (heat,), (numbers,) = self.network(film.view(view, strip.SHAPE)[None, None].astype("f4"))
        discs, strengths = _peaks(heat, _comb(heat, numbers[strip.BEYOND : -strip.BEYOND]))
        return Count(spaces.apply(np.linalg.inv(view), discs), strengths)


def _comb(heat: Floats, numbers: Floats) -> Floats:
    """Fit an evenly spaced comb to the right discs, and return its teeth's x in the strip."""
    cells, pixels = strip.cell_centres(1), np.arange(strip.SHAPE[1])
    # A hidden disc is still numbered, on the line itself.
    on_line = np.abs(strip.cell_centres(0) - strip.MIDDLE[1]) < 2 * strip.STRIDE
    weights = heat + 0.01 * on_line[:, None]
    by_column = (numbers * weights).sum(1) / weights.sum(0)
    numbering = np.array([np.interp(pixels, cells, row) for row in by_column])
    profile = np.interp(pixels, cells, heat.max(axis=0))
    shifts = np.arange(-3 * strip.VERTEBRA, 3 * strip.VERTEBRA + 1, 2)
    teeth = strip.MIDDLE[0] + shifts[:, None, None] + SPACINGS[:, None] * TEETH
    at = teeth.round().astype(int).clip(0, len(pixels) - 1)
    between = (at[..., 1:] + at[..., :-1]) // 2
    scores = profile[at].mean(-1) - profile[between].mean(-1)
    scores += NUMBERING * numbering[np.arange(len(TEETH)), at].mean(-1)
    scores -= PULL * np.square(shifts[:, None] / strip.VERTEBRA)
    return np.asarray(teeth.reshape(-1, len(TEETH))[scores.argmax()])


def _peaks(heat: Floats, teeth: Floats) -> tuple[Points, Floats]:
    """Move each tooth to its peak. One with no peak stays, in line with the others."""
    y, x = strip.cell_centres(0), strip.cell_centres(1)
    reach = 0.3 * np.diff(teeth).mean()
    discs = np.column_stack([teeth, np.full(len(teeth), strip.MIDDLE[1])])
    strengths = np.zeros(len(teeth))
    for n, tooth in enumerate(teeth):
        near = heat * (np.abs(x - tooth) <= reach)
        strengths[n] = near.max()
        if strengths[n] >= SEEN:
            near *= np.abs(y - y[near.max(axis=1).argmax()])[:, None] <= 1.5 * reach
            weights = np.square(near)
            discs[n] = np.array([weights.sum(0) @ x, weights.sum(1) @ y]) / weights.sum()
    seen = strengths >= SEEN
    if seen.any():
        discs[~seen, 1] = np.interp(teeth[~seen], *discs[seen].T)
    return discs, strengths


def _in_vertebrae(distance: float, discs: Floats) -> float:
    """Convert a distance to vertebrae, given each disc's distance. The end vertebrae extend it."""
    n = int(np.searchsorted(discs, distance).clip(1, COUNTED)) - 1
    return n + float((distance - discs[n]) / (discs[n + 1] - discs[n]))
