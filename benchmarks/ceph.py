"""Landmark accuracy on human skull radiographs (ISBI 2015, Test1), at default settings."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from ceph_scores import MM_A_PIXEL, reference
from common import data_folder, points_of, predict, timed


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
    """Every training film, and the labels of the first few."""
    images = ceph / "train" / "images"
    names = sorted(path.name for path in images.iterdir())[:count]
    points = pd.read_csv(ceph / "train" / "points.csv")
    points[points.image.isin(names)].to_csv(scratch / "n.csv", index=False)
    return [images, scratch / "n.csv"]


def report(answers: list[dict], ceph: Path) -> None:
    landmarks = list(answers[0]["points"])
    truth = reference(ceph / "test1", landmarks)
    repeats = pd.read_csv(ceph / "repeats.csv")
    trained_on = {path.name for path in (ceph / "train" / "images").iterdir()}
    seen = set(repeats.image[repeats.same_film_as.isin(trained_on)])
    found = {Path(answer["file"]).name: answer for answer in answers}
    for title, names in (("all", found.keys()), ("unseen", found.keys() - seen)):
        misses = [points_of(found[name]) - truth[name] for name in names]
        mm = np.linalg.norm(misses, axis=2) * MM_A_PIXEL
        print(f"{title} {len(mm)} films: MRE {mm.mean():.3f} mm, SDR {np.mean(mm <= 2):.1%}")
    print(f"given no number: {sum(bool(answer['flags']) for answer in answers)}")
    held = [
        low <= facial_height_index(dict(zip(landmarks, truth[name], strict=True))) <= high
        for name, answer in found.items()
        for low, high in answer["intervals"].values()
    ]
    if held:
        print(f"the interval holds the doctors' fhi on {np.mean(held):.1%}")


def facial_height_index(points: dict[str, np.ndarray]) -> float:
    back = np.linalg.norm(points["sella"] - points["gonion"])
    return float(back / np.linalg.norm(points["nasion"] - points["menton"]))


if __name__ == "__main__":
    main()
