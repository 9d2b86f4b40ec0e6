"""Seconds for each command on a study of synthetic films, beside plain use of our libraries."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from common import timed

from corvet.synthetic.dog import LANDMARKS, draw_dog
from corvet.synthetic.readers import READERS
from corvet.tables import write_table

PLAIN_INGEST = """
import hashlib, pathlib, sys
from PIL import Image
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    image = Image.open(path).convert("L")
    image.save(f"{sys.argv[2]}/{hashlib.sha256(image.tobytes()).hexdigest()}.png")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=200)
    parser.add_argument("--model", type=Path, help="a model folder, to time `predict` with")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for title, seconds in measure(Path(scratch), options.images, options.model):
            print(f"{seconds:7.2f}  {title}", flush=True)


def measure(scratch: Path, count: int, model: Path | None) -> Iterator[tuple[str, float]]:
    study, films, plain = scratch / "study", scratch / "films", scratch / "plain"
    corvet = ("corvet", "-C", study)
    reads = draw(films, count)
    plain.mkdir()
    yield "--help", timed("corvet", "--help")[0]
    yield "init", timed("corvet", "init", study)[0]
    yield "add", timed(*corvet, "add", films)[0]
    yield "dvc repro ingest", timed("dvc", "repro", "ingest", cwd=study)[0]
    yield "  a plain Pillow loop", timed(sys.executable, "-c", PLAIN_INGEST, films, plain)[0]
    timed("dvc", "repro", cwd=study)
    yield "dvc repro, nothing to do", timed("dvc", "repro", cwd=study)[0]
    timed(*corvet, "run")
    yield "run, nothing to do", timed(*corvet, "run")[0]
    timed(*corvet, "add", reads)
    yield (
        "dvc repro agreement, two reads an image",
        timed("dvc", "repro", "agreement", cwd=study)[0],
    )
    yield "status", timed(*corvet, "status")[0]
    yield "agreement, on the loose table", timed("corvet", "agreement", reads)[0]
    if model:
        predict = ("corvet", "predict", "--model", model)
        yield "predict, one film", timed(*predict, films / "0.png")[0]
        yield "  python -c 'import timm'", timed(sys.executable, "-c", "import timm")[0]
        yield "predict, every film", timed(*predict, films)[0]


def draw(folder: Path, count: int) -> Path:
    """Films of 50 dogs, each copy with its own noise, and the table of their reads."""
    folder.mkdir()
    dogs, random, rows = [draw_dog(seed) for seed in range(50)], np.random.default_rng(0), []
    for n in range(count):
        dog = dogs[n % len(dogs)]
        noise = random.integers(0, 2, dog.pixels.shape, np.uint8)
        cv2.imwrite(str(folder / f"{n}.png"), dog.pixels ^ noise)
        for reader in READERS:
            points = zip(LANDMARKS, reader.read(dog.points, seed=n).round(2), strict=True)
            rows += [(f"{n}.png", reader.name, name, *point) for name, point in points]
    write_table(
        reads := folder.with_name("reads.csv"), ("image", "reader", "landmark", "x", "y"), rows
    )
    return reads


if __name__ == "__main__":
    main()
