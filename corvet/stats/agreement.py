"""Measure how well readers agree on one index."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from corvet.errors import CorvetError
from corvet.stats.icc import MAIN_FORM, Icc, intraclass, one_way
from corvet.util.arrays import Floats
from corvet.util.documents import Document

type Ratings = Mapping[str, Mapping[str, float]]  # by reader, then image

MIN_IMAGES = 3
LIMIT_SDS = 1.96
# The search for a block keeps this many groups of each size, which is all for up to 13 readers.
GROUPS_FOLLOWED = 2000


class BlandAltman(Document):
    """The mean difference, and the limits within which 95% of differences are expected."""

    n: int
    bias: float
    sd: float
    low: float
    high: float


class Pair(Document):
    """Two readers compared on every image that they share: ICC(A,1), and `b` minus `a`."""

    a: str
    b: str
    n: int
    icc: Icc | None
    bland_altman: BlandAltman


class Pooled(Document):
    """ICC(1,1) of every image with two or more ratings, whoever gave them."""

    n: int
    icc: Icc


class Agreement(Document):
    """The readers' agreement on one index.

    `n` and `readers` are those that `icc` covers. Where `icc` is empty so are they, and `message`
    says why.
    """

    n: int = 0
    readers: tuple[str, ...] = ()
    icc: dict[str, Icc] = Field(default_factory=dict)
    pooled: Pooled | None = None  # where it covers images that `icc` cannot
    pairs: tuple[Pair, ...] = ()
    shared: dict[str, int] = {}  # each reader's images that another has rated too
    uncompared: tuple[str, ...] = ()
    message: str | None = None


def bland_altman(first: ArrayLike, second: ArrayLike) -> BlandAltman:
    """Compute the bias and limits of agreement of `second` minus `first`."""
    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    complete = np.isfinite(first).all() and np.isfinite(second).all()
    if first.shape != second.shape or first.size < 2 or not complete:
        raise CorvetError("Bland-Altman limits need 2 or more pairs of values, with none missing.")
    bias, sd = float(np.mean(second - first)), float(np.std(second - first, ddof=1))
    reach = LIMIT_SDS * sd
    return BlandAltman(n=first.size, bias=bias, sd=sd, low=bias - reach, high=bias + reach)


def agreement(ratings: Ratings) -> Agreement:
    """Compare `ratings[reader][image]`. A missing rating must be left out, not given as NaN."""
    ratings = {reader: ratings[reader] for reader in sorted(ratings) if ratings[reader]}
    _check_finite(ratings)
    shared = {pair: len(_shared(ratings, pair)) for pair in combinations(ratings, 2)}
    counts = Counter(image for images in ratings.values() for image in images)
    compared = {
        reader: sum(counts[image] > 1 for image in images) for reader, images in ratings.items()
    }
    readers = _fullest_block(ratings)
    icc = intraclass(_block(ratings, readers)) if readers else {}
    covered = len(_shared(ratings, readers)) if icc else 0
    return Agreement(
        n=covered,
        readers=readers if icc else (),
        icc=icc,
        pooled=_pooled(ratings, beyond=covered),
        pairs=tuple(_pair(ratings, *pair) for pair, count in shared.items() if count >= 2),
        shared=compared,
        uncompared=tuple(reader for reader, count in compared.items() if not count),
        message=_left_out(ratings, readers) if icc else _why_no_icc(ratings, readers),
    )


def _pooled(ratings: Ratings, *, beyond: int) -> Pooled | None:
    by_image = defaultdict(list)
    for rated in ratings.values():
        for image, value in rated.items():
            by_image[image].append(value)
    images = [values for _, values in sorted(by_image.items()) if len(values) > 1]
    icc = one_way(images) if len(images) >= max(MIN_IMAGES, beyond + 1) else None
    return Pooled(n=len(images), icc=icc) if icc else None


def _check_finite(ratings: Ratings) -> None:
    for reader, values in ratings.items():
        if not all(map(math.isfinite, values.values())):
            raise CorvetError(f"A rating by {reader} is not a finite number. Leave it out.")


def _shared(ratings: Ratings, readers: Sequence[str]) -> set[str]:
    return set.intersection(*(set(ratings[reader]) for reader in readers))


def _block(ratings: Ratings, readers: Sequence[str]) -> Floats:
    images = sorted(_shared(ratings, readers))
    return np.array([[ratings[reader][image] for reader in readers] for image in images], float)


def _pair(ratings: Ratings, a: str, b: str) -> Pair:
    block = _block(ratings, (a, b))
    icc = intraclass(block).get(MAIN_FORM) if len(block) >= MIN_IMAGES else None
    return Pair(a=a, b=b, n=len(block), icc=icc, bland_altman=bland_altman(*block.T))


def _fullest_block(ratings: Ratings) -> tuple[str, ...]:
    """Choose the readers whose shared images hold the most ratings.

    A tie goes to the most images, then to the first names. The choice never looks at the values,
    so it cannot favour readers who agree.
    """
    rated = _image_bits(ratings)
    groups: dict[tuple[str, ...], int] = {(reader,): bits for reader, bits in rated.items()}
    best: list[tuple[int, int, tuple[str, ...]]] = []
    while groups := _one_reader_larger(groups, rated):
        readers, bits = next(iter(groups.items()))
        best.append((-len(readers) * bits.bit_count(), len(readers), readers))
    return min(best)[2] if best else ()


def _image_bits(ratings: Ratings) -> dict[str, int]:
    """Encode each reader's images as the bits of an integer, so that they intersect quickly."""
    images = list(set().union(*ratings.values()))
    return {
        reader: int.from_bytes(np.packbits([image in rated for image in images]).tobytes())
        for reader, rated in ratings.items()
    }


def _one_reader_larger(
    groups: dict[tuple[str, ...], int], rated: dict[str, int]
) -> dict[tuple[str, ...], int]:
    """Add a reader to each group in every way. The groups that share most images come first."""
    larger = {
        tuple(sorted((*group, reader))): common
        for group, bits in groups.items()
        for reader, reader_bits in rated.items()
        if reader not in group and (common := bits & reader_bits).bit_count() >= MIN_IMAGES
    }
    kept = heapq.nsmallest(GROUPS_FOLLOWED, larger, lambda g: (-larger[g].bit_count(), g))
    return {group: larger[group] for group in kept}


def _why_no_icc(ratings: Ratings, readers: Sequence[str]) -> str:
    if len(ratings) < 2:
        count = "is only one" if ratings else "are none"
        return f"An ICC needs two or more readers, and there {count}."
    if not readers:
        return f"An ICC needs {MIN_IMAGES} or more images that the same two readers have rated."
    return "There is no ICC, since the ratings are constant from one image to the next."


def _left_out(ratings: Ratings, readers: Sequence[str]) -> str | None:
    used = len(_shared(ratings, readers))
    images = len(set().union(*ratings.values()))
    omitted = [
        f"{name} ({len(rated)} rated)" for name, rated in ratings.items() if name not in readers
    ]
    if used < images:
        omitted.append(f"{images - used} of the {images} images")
    if not omitted:
        return None
    return (
        f"The ICC covers the {used} images rated by each of {', '.join(readers)}. "
        f"It leaves out {', '.join(omitted)}. Each pair is compared on all the images it shares."
    )
