"""Choose the few items that best stand for many."""

import numpy as np
from scipy.spatial.distance import cdist

from corvet.util.arrays import Floats


def most_useful(
    candidates: list[Floats], known: list[Floats], need: Floats, *, count: int
) -> list[int]:
    """Pick candidates by greedy facility location, weighted by `need`.

    Each pick does most for the rows that nothing known or picked resembles. An outlier stands for
    itself alone, so it is picked late. `candidates` and `known` hold one array for each kind of
    descriptor, with a row for each item. The kinds count alike.
    """
    distance = np.zeros((len(need), len(need) + len(known[0])))
    for new, old in zip(candidates, known, strict=True):
        squares = cdist(new, np.concatenate([new, old]), "sqeuclidean")
        distance += squares / (np.median(squares) or 1)
    similarity = np.exp(-distance / len(candidates)).astype(np.float32)
    covered = similarity[:, len(need) :].max(axis=1, initial=0)
    similarity = similarity[:, : len(need)]
    picks: list[int] = []
    for _ in range(min(count, len(need))):
        gains = need @ np.maximum(similarity - covered[:, None], 0)
        gains[picks] = -1
        picks.append(int(gains.argmax()))
        covered = np.maximum(covered, similarity[:, picks[-1]])
    return picks
