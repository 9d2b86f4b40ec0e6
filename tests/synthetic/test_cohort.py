import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from corvet.errors import CorvetError
from corvet.synthetic.cohort import write_cohort
from corvet.synthetic.dog import LANDMARKS

NAMES = ["synthetic-0001.png", "synthetic-0002.png", "synthetic-0003.png"]
Cohort = tuple[Path, dict[str, np.ndarray]]


@pytest.fixture(scope="module")
def cohort(tmp_path_factory: pytest.TempPathFactory) -> Cohort:
    folder = tmp_path_factory.mktemp("cohort")
    return folder, write_cohort(folder, count=3, seed=7)


def read_table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize("part", ["images", "masks/heart", "masks/t4"])
def test_every_png_is_marked_before_its_pixels(cohort: Cohort, part: str) -> None:
    files = sorted((cohort[0] / part).iterdir())
    assert [file.name for file in files] == NAMES
    for data in (file.read_bytes() for file in files):
        assert data.index(b"tEXtcorvet\0synthetic") < data.index(b"IDAT")


def test_masks_belong_to_their_points(cohort: Cohort) -> None:
    folder, truth = cohort
    for name, points in truth.items():
        with Image.open(folder / "masks/heart" / name) as mask:
            rows = np.nonzero(np.asarray(mask))[0]
        assert rows.min() - 1 < points[0, 1] < rows.min() + 0.25 * np.ptp(rows)


def test_the_tables_describe_every_dog(cohort: Cohort) -> None:
    folder, truth = cohort
    rows = read_table(folder / "truth.csv")
    assert [(r["image"], r["landmark"]) for r in rows] == [(n, p) for n in NAMES for p in LANDMARKS]
    points = [(float(row["x"]), float(row["y"])) for row in rows]
    assert np.array_equal(points, np.vstack(list(truth.values())))
    echo = read_table(folder / "echo.csv")
    assert list(echo[0]) == [
        "image",
        "vhs",
        "weight_kg",
        "la_ao",
        "lvidd_cm",
        "lviddn",
        "enlarged",
        "synthetic",
    ]
    assert [(row["image"], row["synthetic"]) for row in echo] == [(n, "true") for n in NAMES]


@pytest.mark.parametrize(("seed", "same"), [(7, True), (8, False)])
def test_the_seed_decides_the_dogs(cohort: Cohort, tmp_path: Path, seed: int, same: bool) -> None:
    write_cohort(tmp_path, count=1, seed=seed)
    films = [file.read_bytes() for file in (cohort[0] / "images").iterdir()]
    assert ((tmp_path / "images" / NAMES[0]).read_bytes() in films) == same


def test_an_empty_cohort_is_refused(tmp_path: Path) -> None:
    with pytest.raises(CorvetError, match="1 or more"):
        write_cohort(tmp_path, count=0)
