"""Find the near copies of a film among many, by their 576-bit perceptual hashes."""

from base64 import b64decode
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

SIDE = 128  # of the picture that is hashed
FREQUENCIES = np.arange(8, 32)  # of the cosine transform. The coarser ones hold only the pose.
BITS = len(FREQUENCIES) ** 2
NEAR = 0.15 * BITS  # the most bits in which near copies differ
# Only films that agree on all the bits of some band are compared.
BANDS = np.array([np.random.default_rng(n).permutation(BITS)[:18] for n in range(48)])
CROWD = 16  # the most films that are tried for one value of a band


def twins(new: Mapping[str, str], earlier: Mapping[str, str]) -> dict[str, set[str]]:
    """List the near copies of each new film. Of a crowd, enough are listed to link them all."""
    if not new:
        return {}
    hashes = {**earlier, **new}
    names, asked = list(hashes), list(new)
    bits = unpack(list(hashes.values()))
    ways = each_way(unpack(list(new.values())))
    packed, packed_ways = pack(bits), pack(ways)
    copies = defaultdict(set)
    for band in BANDS:
        keys, wanted = (table[:, band] @ (1 << np.arange(len(band))) for table in (bits, ways))
        order = np.argsort(keys, kind="stable")
        first, last = (np.searchsorted(keys[order], wanted, side) for side in ("left", "right"))
        for step in range(CROWD):
            rows = np.flatnonzero(first + step < last)
            others = order[first[rows] + step]
            near = hamming(packed[others], packed_ways[rows]) <= NEAR
            for row, other in zip(rows[near].tolist(), others[near].tolist(), strict=True):
                copies[asked[row % len(asked)]].add(names[other])
    return {image: rest for image, like in copies.items() if (rest := like - {image})}


def is_in_place(first: str, second: str) -> bool:
    """Tell whether two hashes show the same anatomy in the same place, even as a negative."""
    differing = np.count_nonzero(np.diff(unpack([first, second]), axis=0))
    return bool(min(differing, BITS - differing) <= NEAR)


def unpack(hashes: list[str]) -> np.ndarray:
    return np.unpackbits(np.frombuffer(b64decode("".join(hashes)), np.uint8)).reshape(-1, BITS)


def pack(bits: np.ndarray) -> np.ndarray:
    return np.packbits(bits, axis=1).view(np.uint64)


def hamming(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Count the bits in which packed hashes differ."""
    return np.asarray(np.bitwise_count(first ^ second).sum(axis=1))


def each_way(bits: np.ndarray) -> np.ndarray:
    """Derive the hashes of each film when turned, mirrored or inverted.

    A mirror flips the odd frequencies along its axis, and a negative flips them all.
    """
    grids, odd = bits.reshape(len(bits), len(FREQUENCIES), -1), (FREQUENCIES % 2).astype(np.uint8)
    flips = [0, odd, odd[:, None], odd ^ odd[:, None]]
    ways = [grid ^ flip for grid in (grids, grids.swapaxes(1, 2)) for flip in flips]
    return np.concatenate([*ways, grids ^ 1]).reshape(-1, BITS)
