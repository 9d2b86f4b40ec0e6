"""How many cropped copies are found, how many other films are taken for copies, and how fast."""

import argparse
import time
from collections import Counter
from collections.abc import Iterable
from itertools import cycle, islice

import cv2
import numpy as np
from common import data_folder

from corvet.domain.cropped_copies import CropIndex
from corvet.io.images.decode import decode
from corvet.io.images.hashing import grey_ranks, perceptual_hash
from corvet.synthetic.dog import draw_dog
from corvet.util.arrays import Pixels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drawn", type=int, default=2000)
    count = parser.parse_args().drawn
    files = sorted((data_folder() / "canine" / "images").iterdir())
    real = [decode(file).pixels for file in files]
    drawn = [small(draw_dog(seed).pixels, 256) for seed in range(count)]
    print(f"False matches among {len(real)} real films: {search(real)[0]}")
    print(f"False matches among {count:,} drawn dogs: {search(drawn)[0]}")
    # Drawing is slow, so the large crowds are made of many parts of each dog.
    rng = np.random.default_rng(0)
    crowd = [small(cropped(d, rng.uniform(0, 0.2, 4)), 128) for d in islice(cycle(drawn), 20_000)]
    for size in (200, 2_000, 20_000):
        print(f"{size:,} films: {1000 * search(crowd[:size])[1] / size:.1f} ms a film")
    others = {f"other {n}": perceptual_hash(film) for n, film in enumerate(crowd)}
    for kind, (hits, tries) in recall(real, others).items():
        print(f"{kind}, among {len(others):,} other films: {hits} of {tries} found")


def small(pixels: Pixels, side: int) -> Pixels:
    return cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)


def cropped(pixels: Pixels, shares: Iterable[float]) -> Pixels:
    (height, width), (top, bottom, left, right) = pixels.shape, shares
    rows = slice(round(top * height), round((1 - bottom) * height))
    return pixels[rows, round(left * width) : round((1 - right) * width)]


def search(films: list[Pixels]) -> tuple[int, float]:
    """Count the pairs that match, and the processor's seconds."""
    hashes = {str(n): perceptual_hash(film) for n, film in enumerate(films)}
    start = time.process_time()
    index = CropIndex(hashes)
    pairs = {
        frozenset((name, other))
        for name, film in zip(hashes, films, strict=True)
        for other in index.copies(name, grey_ranks(film))
    }
    return len(pairs), time.process_time() - start


def recall(films: list[Pixels], others: dict[str, str]) -> dict[str, tuple[int, int]]:
    """Look for each copy given its film, and for each film given its copy."""
    rng, copies = np.random.default_rng(1), {}
    for n, film in enumerate(films):
        uneven = cropped(film, rng.uniform(0, 0.05, 4))
        jpeg = cv2.imencode(".jpg", small(uneven, 512), [cv2.IMWRITE_JPEG_QUALITY, 60])[1]
        kinds = {
            "1% to 5% from one side": cropped(film, np.eye(4)[n % 4] * rng.uniform(0.01, 0.05)),
            "1% to 5% from all sides": cropped(film, [rng.uniform(0.01, 0.05)] * 4),
            "Up to 5% from each side": uneven,
            "The same at 512 pixels, in JPEG of quality 60": cv2.imdecode(jpeg, 0),
            "6% from one side": cropped(film, np.eye(4)[n % 4] * 0.06),
            "6% from all sides": cropped(film, [0.06] * 4),
            "8% from all sides": cropped(film, [0.08] * 4),
        }
        copies |= {(kind, str(n)): small(copy, 128) for kind, copy in kinds.items()}
    originals = {str(n): small(film, 128) for n, film in enumerate(films)}
    index = CropIndex(others | {name: perceptual_hash(film) for name, film in originals.items()})
    hits = Counter[str]()
    for kind in kinds:
        of_kind = {name: copies[kind, name] for name in originals}
        reverse = CropIndex(others | {name: perceptual_hash(c) for name, c in of_kind.items()})
        for name, copy in of_kind.items():
            hits[kind] += name in index.copies("", grey_ranks(copy))
            hits[kind] += name in reverse.copies("", grey_ranks(originals[name]))
    return {kind: (hits[kind], 2 * len(films)) for kind in kinds}


if __name__ == "__main__":
    main()
