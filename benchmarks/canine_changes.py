"""Changed copies of real films: some should measure the same, and some cannot be counted."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from canine_scores import Film
from PIL import Image, ImageDraw, ImageEnhance

Change = Callable[[Image.Image, Film], Image.Image]


def write_changed(films: list[Film], change: Change, folder: Path) -> list[Film]:
    folder.mkdir(parents=True)
    copies = [film._replace(path=folder / f"{film.path.stem}.png") for film in films]
    for film, copy in zip(films, copies, strict=True):
        change(Image.open(film.path).convert("L"), film).save(copy.path, compress_level=1)
    return copies


def _along(film: Film, vertebrae: float) -> np.ndarray:
    """The point on the spine this far behind the front of T4."""
    return np.array([np.interp(vertebrae, range(7), axis) for axis in film.discs.T])


def _cropped(image: Image.Image, film: Film) -> Image.Image:
    width, height = image.size
    return image.crop((0.04 * width, 0.04 * height, 0.98 * width, 0.99 * height))


def _collimator(vertebrae: float) -> Change:
    def change(image: Image.Image, film: Film) -> Image.Image:
        x = _along(film, vertebrae)[0]
        left, right = (0, x) if vertebrae < 3 else (x, image.width)
        ImageDraw.Draw(image).rectangle((left, 0, right, image.height), fill=12)
        return image

    return change


def _label(vertebrae: float) -> Change:
    def change(image: Image.Image, film: Film) -> Image.Image:
        (x, y), unit = _along(film, vertebrae), np.linalg.norm(film.discs[-1] - film.discs[0]) / 6
        pen = ImageDraw.Draw(image)
        pen.rectangle((x - 1.2 * unit, y - unit, x + 1.2 * unit, y + 0.6 * unit), fill=235)
        pen.text((x, y), "R LAT", fill=0, anchor="ms", font_size=0.6 * unit)
        return image

    return change


def _cut(vertebrae: float) -> Change:
    def change(image: Image.Image, film: Film) -> Image.Image:
        x = _along(film, vertebrae)[0]
        left, right = (x, image.width) if vertebrae < 3 else (0, x)
        return image.crop((left, 0, right, image.height))

    return change


def _twice(image: Image.Image, film: Film) -> Image.Image:
    other = image.resize((image.width * 4 // 5, image.height * 4 // 5))
    both = Image.new("L", (image.width + other.width, image.height))
    both.paste(image)
    both.paste(other, (image.width, 0))
    return both


def _abdomen(image: Image.Image, film: Film) -> Image.Image:
    behind = max(film.discs[-1, 0], *(heart[:, 0].max() for heart in film.outlines["heart"]))
    return image.crop((min(behind, image.width - 100), 0, image.width, image.height))


HARMLESS: dict[str, Change] = {
    "turned 4 degrees": lambda image, film: image.rotate(4, Image.Resampling.BICUBIC),
    "cropped a little": _cropped,
    "brightened": lambda image, film: ImageEnhance.Brightness(image).enhance(1.25),
}
HIDING: dict[str, Change] = {
    "a collimator over T9": _collimator(5.2),
    "a collimator over T4": _collimator(0.8),
    "a label over T9": _label(5.7),
    "a label over T4": _label(0.3),
    "cut off within T8": _cut(4.7),
    "cut off within T4": _cut(0.6),
}
UNMEASURABLE: dict[str, Change] = {"two films side by side": _twice, "the abdomen": _abdomen}
