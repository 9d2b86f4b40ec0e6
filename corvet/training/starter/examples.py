"""What the starter learns from: public films with model-labelled marks, and drawn dogs."""

from collections import defaultdict
from collections.abc import Container
from pathlib import Path

import numpy as np

from corvet.domain.protocol import Protocol
from corvet.errors import BadFileError
from corvet.io.images import spaces
from corvet.io.images.decode import DecodedImage, decode
from corvet.io.images.outlines import mean_outline, of_mask, simplified
from corvet.io.images.storage import encode_png
from corvet.io.tables import read_table
from corvet.synthetic.dog import draw_dog
from corvet.training.job import Example
from corvet.util.arrays import Points

LABELS = Path(__file__).with_name("labels")
DISCS = tuple(f"t{n}_t{n + 1}" for n in range(3, 10))
FIRST_SEED = 1_000_000  # of the drawn dogs, so that no test or demo draws the same ones

Marks = dict[str, list[Points]]  # each reader's points for each name


def real_dogs(films: Path, protocol: Protocol, *, without: Container[str]) -> list[Example]:
    """Load the labelled films from `films`, by their published names or by the labels' own."""
    marks = _marks()
    columns = ("image", "original", "width", "height")
    sources = read_table(LABELS / "sources.csv", columns=columns)
    examples = []
    for name, original, width, height in zip(*map(sources.text, columns), strict=True):
        if name in marks and name not in without:
            path = _find(films, name, original)
            to_film = spaces.resizing((int(height), int(width)), decode(path).pixels.shape)
            examples.append(_example(path, marks[name], to_film, protocol))
    return examples


def drawn_dogs(folder: Path, protocol: Protocol, count: int) -> list[Example]:
    examples = []
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        dog, path = draw_dog(seed), folder / f"drawn-{seed}.png"
        path.write_bytes(encode_png(DecodedImage(dog.pixels, synthetic=True)))
        outlines = tuple(simplified(of_mask(dog.masks[name])[0]) for name in protocol.regions)
        points = np.vstack([dog.points, dog.left_atrium])
        examples.append(Example(path, points, outlines, dog.discs))
    return examples


def _find(films: Path, name: str, original: str) -> Path:
    for path in (films / name, films / original):
        if path.is_file():
            return path
    raise BadFileError(films, f"has no {original}. Name the folder of the published films")


def _marks() -> dict[str, Marks]:
    drawn: dict[tuple[str, ...], list[tuple[float, float]]] = defaultdict(list)
    keys = ("image", "landmark", "reader")
    for file in ("points.csv", "more_points.csv", "outlines.csv"):
        table = read_table(LABELS / file, columns=(*keys, "x", "y"))
        for *key, x, y in zip(*map(table.text, keys), *map(table.numbers, "xy"), strict=True):
            drawn[tuple(key)].append((x, y))
    marks: dict[str, Marks] = defaultdict(lambda: defaultdict(list))
    for (image, name, _), points in drawn.items():
        marks[image][name].append(np.array(points))
    return marks


def _example(path: Path, marks: Marks, to_film: np.ndarray, protocol: Protocol) -> Example:
    def mean_points(names: list[str]) -> Points:
        return spaces.apply(to_film, np.array([np.mean(marks[name], axis=0)[0] for name in names]))

    # A point that no reader could see is put where the others and the protocol's sketch suggest.
    seen = [name for name in protocol.landmarks if name in marks]
    fit = spaces.align(np.array([protocol.sketch[name] for name in seen]), mean_points(seen))
    points = spaces.apply(fit, np.array([protocol.sketch[name] for name in protocol.landmarks]))
    points[[name in seen for name in protocol.landmarks]] = mean_points(seen)
    outlines = (spaces.apply(to_film, mean_outline(marks[name])) for name in protocol.regions)
    return Example(path, points, tuple(outlines), mean_points(list(DISCS)))
