"""The real dogs' films, their folds and references, and the rules by which they are scored."""

from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.io import loadmat

FOLDS = 5


class Film(NamedTuple):
    path: Path
    vhs: float  # the reference
    fold: int | None = None


class Score(NamedTuple):
    errors: list[float]  # absolute, of each film that was given a number
    refused: int

    def __str__(self) -> str:
        counts = f"{self.refused} of {len(self.errors) + self.refused} films refused"
        if not self.errors:
            return counts
        return f"VHS off by {fmean(self.errors):.2f}, at worst {max(self.errors):.2f}; {counts}"


def canine_films(data: Path) -> list[Film]:
    """Those that have marks. The reference is the mean of the readers' values."""
    canine = data / "canine"
    dates = pd.read_csv(canine / "sources.csv", index_col="image").date
    # A dog may appear twice on one date, so a date's films stay together.
    folds = {date: n % FOLDS for n, date in enumerate(sorted(set(dates)))}
    films = []
    for image, reads in pd.read_csv(canine / "points.csv").groupby("image"):
        vhs = fmean(_vhs(read) for _, read in reads.groupby("reader"))
        films.append(Film(canine / "images" / image, vhs, folds[dates[image]]))
    return films


def other_clinics_films(data: Path) -> list[Film]:
    """Against their experts. No model may learn from those of `figures/`."""
    films = []
    for image in sorted((data / "dogheart" / "Images").iterdir()):
        label = loadmat(data / "dogheart" / "Labels" / f"{image.stem}.mat")
        films.append(Film(image, label["VHS"].item()))
    figures = pd.read_csv(data / "figures" / "sources.csv")
    for row in figures[figures.kind == "dog"].itertuples():
        films.append(Film(data / "figures" / "images" / row.image, row.vhs))
    return films


def score(measured: Iterable[tuple[Film, float | None]]) -> Score:
    """From each film and the VHS that a model gave it, if any."""
    pairs = list(measured)
    errors = [abs(vhs - film.vhs) for film, vhs in pairs if vhs is not None]
    return Score(errors, refused=len(pairs) - len(errors))


def _vhs(read: pd.DataFrame) -> float:
    points = read.set_index("landmark")[["x", "y"]]

    def length(start: str, end: str) -> float:
        return float(np.linalg.norm(points.loc[start] - points.loc[end]))

    vertebra = length("t4_cranial", "t9_caudal") / 6
    return (length("carina", "apex") + length("short_cranial", "short_caudal")) / vertebra
