"""Burnt-in text: what is blanked on the real films, and how much planted text is found."""

import argparse
from pathlib import Path

import cv2
import numpy as np
from common import data_folder

from corvet.io.images.burnt_text import blanked, text_lines
from corvet.io.images.decode import decode
from corvet.io.images.film import stretch
from corvet.util.parallel import in_parallel

WORDS = [
    "Rex Smithson",
    "ID 4711-08",
    "12.03.2024",
    "BELLA",
    "Northside Vets",
    "Dr K Olsen",
    "1001",
]
PATTERNS = "dicom/*.dcm", "dogs/*.png", "dogheart/Images/*", "c*/*/images/*"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheet", type=Path, help="a PNG of all that is blanked, to look at")
    films = [path for pattern in PATTERNS for path in sorted(data_folder().glob(pattern))]
    sheet = parser.parse_args().sheet
    for share in (0.006, 0.01, 0.02):
        found = [
            hit for own in in_parallel(planted, [(f, share) for f in films[:8]]) for hit in own
        ]
        print(f"letters {share:.1%} of the film high: {sum(found)} of {len(found)} lines blanked")
    each = list(in_parallel(cuttings, films))
    tiles = [tile for own in each for tile in own]
    print(f"{len(tiles)} places are blanked, on {sum(map(bool, each))} of {len(films)} real films")
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % 16)
    cv2.imwrite(sheet, np.vstack([np.hstack(tiles[n : n + 16]) for n in range(0, len(tiles), 16)]))


def cuttings(path: Path) -> list[np.ndarray]:
    pixels = decode(path).pixels
    boxes = [cv2.boundingRect(one.clip(0).astype(np.int32)) for one in text_lines(pixels)]
    return [cv2.resize(stretch(pixels)[y : y + h, x : x + w], (100, 36)) for x, y, w, h in boxes]


def planted(task: tuple[Path, float]) -> list[bool]:
    """White lines at random places, over anatomy too, on the film enlarged to 2,500 pixels."""
    grey = stretch(decode(task[0]).pixels)
    film = cv2.resize(grey, None, fx=(scale := 2500 / max(grey.shape)), fy=scale)
    random, inks = np.random.default_rng(grey.shape), []
    for row, word in enumerate(WORDS):
        place = random.integers(10, film.shape[1] - 600), (row + 1) * len(film) // 8
        inks.append(ink := np.zeros_like(film))
        cv2.putText(ink, word, place, cv2.FONT_HERSHEY_SIMPLEX, task[1] * 2500 / 21, 255, 2)
    clean, _ = blanked(np.maximum(film, np.max(inks, axis=0)))
    return [bool(np.all(clean[ink == 255] != 255)) for ink in inks]


if __name__ == "__main__":
    main()
