"""The real dogs' films, their folds and references, and the rules by which they are scored."""

from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.path import Path as Polygon
from scipy.io import loadmat

FOLDS = 5
LONG_AXIS, SHORT_AXIS = ["carina", "apex"], ["short_cranial", "short_caudal"]
ATRIUM, SPINE = ["carina", "left_atrium"], ["t4_cranial", "t9_caudal"]
DISCS = [f"t{n}_t{n + 1}" for n in range(3, 10)]
REGIONS = ("heart", "t4")


class Film(NamedTuple):
    path: Path
    vhs: float  # the reference
    fold: int | None = None
    vlas: float | None = None
    outlines: dict[str, list[np.ndarray]] | None = None  # each reader's, of each region
    discs: np.ndarray | None = None  # the readers' mean


Measured = list[tuple[Film, dict[str, Any]]]  # each with `predict`'s answer


class Score(NamedTuple):
    index: str
    errors: list[float]  # absolute, of each film that was given a number
    refused: int

    def __str__(self) -> str:
        counts = f"{self.refused} of {len(self.errors) + self.refused} films refused"
        if not self.errors:
            return counts
        errors = f"off by {fmean(self.errors):.3f}, at worst {max(self.errors):.2f}"
        return f"{self.index.upper()} {errors}; {counts}"


def canine_films(data: Path) -> list[Film]:
    """Those that have marks. The reference is the mean of the readers' values."""
    canine = data / "canine"
    dates = pd.read_csv(canine / "sources.csv", index_col="image").date
    # A dog may appear twice on one date, so a date's films stay together.
    folds = {date: n % FOLDS for n, date in enumerate(sorted(set(dates)))}
    tables = ("points.csv", "more_points.csv", "outlines.csv")
    films = []
    for image, marks in pd.concat(pd.read_csv(canine / name) for name in tables).groupby("image"):
        reads = [read.set_index("landmark")[["x", "y"]] for _, read in marks.groupby("reader")]
        atria = [_vertebrae(read, ATRIUM) for read in reads if "left_atrium" in read.index]
        film = Film(
            path=canine / "images" / image,
            vhs=fmean(_vertebrae(read, LONG_AXIS) + _vertebrae(read, SHORT_AXIS) for read in reads),
            fold=folds[dates[image]],
            vlas=fmean(atria) if atria else None,
            outlines={name: [read.loc[name].to_numpy() for read in reads] for name in REGIONS},
            discs=np.mean([read.loc[DISCS].to_numpy() for read in reads], axis=0),
        )
        films.append(film)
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


def score(measured: Measured, index: str = "vhs") -> Score:
    pairs = [(getattr(film, index), answer["indices"].get(index)) for film, answer in measured]
    pairs = [(wanted, found) for wanted, found in pairs if wanted is not None]
    errors = [abs(found - wanted) for wanted, found in pairs if found is not None]
    return Score(index, errors, refused=len(pairs) - len(errors))


def region_scores(measured: Measured) -> str:
    """Dice on every film, refused or not, averaged over its readers."""
    dice = {
        name: [
            fmean(_dice(answer["regions"].get(name), outline) for outline in film.outlines[name])
            for film, answer in measured
        ]
        for name in REGIONS
    }
    wrong = sum(value < 0.3 for value in dice["t4"])
    given = sum("ahvi3" in answer["indices"] for _, answer in measured)
    return (
        f"Dice {fmean(dice['heart']):.3f} for the heart and {fmean(dice['t4']):.3f} for T4, with "
        f"the wrong vertebra on {wrong}; {given} of {len(measured)} films given an aHVI3"
    )


def _dice(found: list | None, wanted: np.ndarray) -> float:
    """By matplotlib, and so not by the code that is scored."""
    if not found:
        return 0.0
    corners = np.vstack([found, wanted])
    grid = np.stack(np.meshgrid(*np.linspace(corners.min(0), corners.max(0), 300).T), axis=-1)
    one, other = (Polygon(shape).contains_points(grid.reshape(-1, 2)) for shape in (found, wanted))
    return 2 * (one & other).sum() / (one.sum() + other.sum())


def _vertebrae(read: pd.DataFrame, line: list[str]) -> float:
    length, spine = (np.linalg.norm(np.diff(read.loc[ends], axis=0)) for ends in (line, SPINE))
    return float(6 * length / spine)
