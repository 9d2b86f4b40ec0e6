"""Write a cohort of synthetic dogs: films, masks, true landmarks and echo findings."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields
from pathlib import Path

import numpy as np

from corvet.errors import CorvetError
from corvet.io.images.decode import DecodedImage
from corvet.io.images.storage import encode_png
from corvet.io.protocols.load import load_protocol
from corvet.io.tables import write_table
from corvet.synthetic.dog import LANDMARKS, draw_dog
from corvet.synthetic.echo import Echo, simulate_echo
from corvet.util.arrays import Pixels, Points
from corvet.util.parallel import spread


def write_cohort(folder: Path, *, count: int, seed: int = 0, first: int = 1) -> dict[str, Points]:
    """Write `images/`, `masks/<region>/`, `truth.csv` and `echo.csv`; return points by image name.

    A larger cohort from the same seed begins with the same dogs.
    """
    if count < 1 or seed < 0:
        raise CorvetError(
            f"A cohort needs a count of 1 or more and a seed of 0 or more, not {count} and {seed}."
        )
    names = [f"synthetic-{number:04d}.png" for number in range(first, first + count)]
    seeds = np.random.SeedSequence(seed).generate_state(count, np.uint64).tolist()
    drawn = spread(lambda n: _write_dog(folder, names[n], seeds[n]), range(count), "Drawing")
    truth = dict(zip(names, drawn, strict=True))
    write_table(folder / "truth.csv", ["image", "landmark", "x", "y"], _truth_rows(truth))
    findings = [field.name for field in fields(Echo)]
    echo_columns = ["image", "vhs", *findings, "enlarged", "synthetic"]
    write_table(folder / "echo.csv", echo_columns, _echo_rows(truth, seeds))
    return truth


def _write_dog(folder: Path, name: str, seed: int) -> Points:
    dog = draw_dog(seed)
    _write_png(folder / "images" / name, dog.pixels)
    for region, mask in dog.masks.items():
        _write_png(folder / "masks" / region / name, mask.astype(np.uint8) * 255)
    return dog.points


def _write_png(path: Path, pixels: Pixels) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_png(DecodedImage(pixels, synthetic=True)))


def _truth_rows(truth: dict[str, Points]) -> Iterator[Sequence[object]]:
    for name, points in truth.items():
        for landmark, (x, y) in zip(LANDMARKS, points.tolist(), strict=True):
            yield name, landmark, x, y


def _echo_rows(truth: dict[str, Points], seeds: list[int]) -> Iterator[Sequence[object]]:
    for (name, points), seed in zip(truth.items(), seeds, strict=True):
        vhs = load_protocol("vhs").measure(points)["vhs"]
        echo = simulate_echo(vhs, seed=seed)
        yield name, round(vhs, 2), *astuple(echo), int(echo.enlarged), "true"
