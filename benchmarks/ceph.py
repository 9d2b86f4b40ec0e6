"""Landmark accuracy on human skull radiographs (ISBI 2015, Test1), at default settings."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_folder, points_of, predict, timed

MM_A_PIXEL = 0.2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=int, help="score the pre-labeller on the first N labels")
    parser.add_argument("--keep", type=Path, help="make the study here, and keep it")
    options = parser.parse_args()
    ceph = data_folder() / "ceph"
    with tempfile.TemporaryDirectory() as scratch:
        study = options.keep or Path(scratch) / "study"
        timed("corvet", "init", study, "--protocol", "ceph")
        files = first(options.labels, ceph, Path(scratch)) if options.labels else [ceph / "train"]
        timed("corvet", "-C", study, "add", *files, "--split", "train")
        print(f"run: {timed('corvet', '-C', study, 'run')[0]:.0f} s")
        model = "prelabel" if options.labels else "candidate"
        seconds, answers = predict(study, ceph / "test1" / "images", model)
    print(f"predict: {seconds:.1f} s for {len(answers)} films")
    report(answers, ceph)


def first(count: int, ceph: Path, scratch: Path) -> list[Path]:
    images = sorted((ceph / "train" / "images").iterdir())[:count]
    points = pd.read_csv(ceph / "train" / "points.csv")
    points[points.image.isin([one.name for one in images])].to_csv(scratch / "n.csv", index=False)
    return [*images, scratch / "n.csv"]


def report(answers: list[dict], ceph: Path) -> None:
    doctors = pd.read_csv(ceph / "test1" / "points.csv")
    reference = doctors.groupby(["image", "landmark"])[["x", "y"]].mean()
    repeats = pd.read_csv(ceph / "repeats.csv")
    trained_on = {path.name for path in (ceph / "train" / "images").iterdir()}
    seen = set(repeats.image[repeats.same_film_as.isin(trained_on)])
    errors = {}
    for answer in answers:
        name = Path(answer["file"]).name
        truth = reference.loc[name].loc[list(answer["points"])].to_numpy()
        errors[name] = np.linalg.norm(points_of(answer) - truth, axis=1) * MM_A_PIXEL
    for title, names in (("all", errors.keys()), ("unseen", errors.keys() - seen)):
        mm = np.array([errors[name] for name in names])
        print(f"{title} {len(mm)} films: MRE {mm.mean():.3f} mm, SDR {np.mean(mm <= 2):.1%}")
    print(f"given no number: {sum(bool(answer['flags']) for answer in answers)}")
    held = [
        low <= facial_height_index(reference.loc[Path(answer["file"]).name]) <= high
        for answer in answers
        for low, high in answer["intervals"].values()
    ]
    if held:
        print(f"the interval holds the doctors' fhi on {np.mean(held):.1%}")


def facial_height_index(points: pd.DataFrame) -> float:
    back, front = (
        np.linalg.norm(points.loc[start] - points.loc[end])
        for start, end in (("sella", "gonion"), ("nasion", "menton"))
    )
    return float(back / front)


if __name__ == "__main__":
    main()
