"""Find the films that a new film was cropped from, or that were cropped from it.

A crop of 1% already spoils a perceptual hash. So the new film is hashed in many frames, both
tighter and wider than its own, and each is looked up. Of the other films only the one stored hash
is needed, which is all that is known of a withdrawn film or of one that the starter learnt from.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from corvet.domain.near_copies import (
    BITS,
    CROWD,
    FREQUENCIES,
    SIDE,
    each_way,
    hamming,
    pack,
    unpack,
)
from corvet.util.arrays import Floats

# The shares that are cut from the two ends of an axis. A negative share widens the frame.
type Cuts = tuple[float, float]
type Frame = tuple[Cuts, Cuts]  # down, and across

STEP = 0.02
TIGHTER: list[Cuts] = [(STEP * start, STEP * end) for start in range(4) for end in range(4)]
WIDER = [(-start, -end) for start, end in TIGHTER]
FRAMES: list[Frame] = [*product(TIGHTER, TIGHTER), *product(WIDER, WIDER)]

WORTH_ALIGNING = 0.21 * BITS  # the most bits that may differ in the nearest of those frames
# And in the best frame of all. It is under NEAR, as a free choice of frame flatters any two dogs.
ALIGNED = 0.08 * BITS
MOST_ALIGNED = 6  # films for each new one, which is enough to link a crowd

# Only hashes that agree on all the bits of some band are compared. The bands take their bits from
# the coarser frequencies, which change least between one frame and the next.
BAND_BITS = 24
COARSE = np.flatnonzero(np.maximum.outer(FREQUENCIES, FREQUENCIES) < 24)
BANDS = np.array([np.random.default_rng(n).permutation(COARSE)[:BAND_BITS] for n in range(32)])


class CropIndex:
    """Films' perceptual hashes, in which one search takes about the same time however many."""

    def __init__(self, hashes: Mapping[str, str]) -> None:
        self._names = list(hashes)
        ways = each_way(unpack(list(hashes.values())))
        self._packed = pack(ways)
        keys = np.concatenate([_keys(ways[at : at + 4096]) for at in range(0, len(ways), 4096)])
        self._rows = np.argsort(keys, axis=None, kind="stable") // len(BANDS)
        self._keys = np.sort(keys, axis=None)

    def copies(self, name: str, ranks: Floats) -> set[str]:
        """List the other films that show this one in a slightly different frame."""
        bits = np.concatenate([_hashes(ranks, cuts, cuts) for cuts in (TIGHTER, WIDER)])
        nearest: dict[str, tuple[int, int]] = {}
        for frame, row in self._candidates(bits):
            if (other := self._names[row % len(self._names)]) != name:
                nearest.setdefault(other, (frame, row))
            if len(nearest) == MOST_ALIGNED:
                break
        return {
            other
            for other, (frame, row) in nearest.items()
            if _aligned_distance(ranks, FRAMES[frame], self._packed[row]) <= ALIGNED
        }

    def _candidates(self, bits: np.ndarray) -> list[tuple[int, int]]:
        """Pair these hashes with the rows that are close to them, the closest first."""
        keys = _keys(bits).ravel()
        order = np.argsort(keys)  # Keys are looked up far faster in order.
        first = np.searchsorted(self._keys, keys[order])
        is_present = self._keys.take(first, mode="clip") == keys[order]
        order, first = order[is_present], first[is_present]
        counts = np.searchsorted(self._keys, keys[order], "right") - first
        asked, step = np.nonzero(np.arange(CROWD) < counts[:, None])
        frames, rows = order[asked] // len(BANDS), self._rows[first[asked] + step]
        distances = hamming(pack(bits)[frames], self._packed[rows])
        close = np.flatnonzero(distances <= WORTH_ALIGNING)
        close = close[np.lexsort((frames[close], rows[close], distances[close]))]
        return list(zip(frames[close].tolist(), rows[close].tolist(), strict=True))


def _aligned_distance(ranks: Floats, frame: Frame, wanted: np.ndarray) -> int:
    """Move the frame's edges in ever smaller steps, towards the hash that is wanted."""
    for step in (STEP / 2, STEP / 4, STEP / 8):
        moves = list(product((-step, 0, step), repeat=2))
        down, across = ([(start + a, end + b) for a, b in moves] for start, end in frame)
        distances = hamming(pack(_hashes(ranks, down, across)), wanted)
        frame = list(product(down, across))[distances.argmin()]
    return int(distances.min())


def _hashes(ranks: Floats, down: Sequence[Cuts], across: Sequence[Cuts]) -> np.ndarray:
    """The bits of the perceptual hash in every frame that these cuts make together."""
    rows, columns = (np.concatenate([_waves(*cut) for cut in cuts]) for cuts in (down, across))
    # `@` would start threads, which cost several times what such small products do.
    signs = np.vecmat(np.vecmat(rows, ranks.astype(np.float32)), columns.T) > 0
    grids = signs.reshape(len(down), len(FREQUENCIES), len(across), len(FREQUENCIES))
    return np.asarray(grids.swapaxes(1, 2).reshape(-1, BITS))


@lru_cache(maxsize=2048)
def _waves(start: float, end: float) -> Floats:
    """The hash's windowed cosines along one axis, fitted between these cuts.

    The window is nearly zero at its ends, so a wider frame does not miss what was cropped away.
    """
    places = ((np.arange(SIDE) + 0.5) / SIDE - start) / (1 - start - end)
    window = np.interp(places * SIDE - 0.5, np.arange(SIDE), np.hanning(SIDE))
    return np.asarray(window * np.cos(np.pi * np.outer(FREQUENCIES, places)), np.float32)


def _keys(bits: np.ndarray) -> np.ndarray:
    """One number for each hash and band, made of the band's place and its bits."""
    values = bits[:, BANDS].astype(np.float32) @ 2 ** np.arange(BAND_BITS, dtype=np.float32)
    places = np.arange(len(BANDS), dtype=np.int32) << BAND_BITS
    return np.asarray(values.astype(np.int32) + places)
