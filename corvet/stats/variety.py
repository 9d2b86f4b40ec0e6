"""Choose the few items that best stand for many."""

import numpy as np
from scipy.spatial.distance import cdist

from corvet.util.arrays import Floats


def most_useful(
    candidates: list[Floats], known: list[Floats], need: Floats, *, count: int
) -> list[int]:
    """Greedy facility location: each pick does most for the needy rows that nothing yet resembles.

    `candidates` and `known` hold one array for each kind of descriptor, with a row an item. The
    kinds count alike. An outlier stands for itself alone, so it is picked late.
    """
    apart = np.zeros((len(need), len(need) + len(known[0])))
    for ours, theirs in zip(candidates, known, strict=True):
        squares = cdist(ours, np.concatenate([ours, theirs]), "sqeuclidean")
        apart += squares / (np.median(squares) or 1)
    alike = np.exp(-apart / len(candidates)).astype(np.float32)
    covered = alike[:, len(need) :].max(axis=1, initial=0)
    alike, picks = alike[:, : len(need)], list[int]()
    for _ in range(min(count, len(need))):
        gains = need @ np.maximum(alike - covered[:, None], 0)
        gains[picks] = -1
        picks.append(int(gains.argmax()))
        covered = np.maximum(covered, alike[:, picks[-1]])
    return picks
