"""VHS error on real dogs at default settings: by folds of one hospital, and on other clinics."""

import argparse
import json
import tempfile
from pathlib import Path

import pandas as pd
from canine_scores import FOLDS, Film, canine_films, other_clinics_films, score
from common import data_folder, timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fold", type=int, choices=range(FOLDS), help="score this fold alone")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model", type=Path, help="score this model folder, and train nothing")
    source.add_argument("--keep", type=Path, help="make the studies here, and keep them")
    options = parser.parse_args()
    data = data_folder()
    films, others = canine_films(data), other_clinics_films(data)
    folds = range(FOLDS) if options.fold is None else [options.fold]
    if options.model:
        own = measure(options.model, [film for film in films if film.fold in folds])
        foreign = measure(options.model, others)
    else:
        own, foreign = [], []
        with tempfile.TemporaryDirectory() as scratch:
            for fold in folds:
                folder = (options.keep or Path(scratch)) / f"fold-{fold}"
                model = train(folder, [film for film in films if film.fold != fold], data)
                held_out = measure(model, [film for film in films if film.fold == fold])
                print(f"fold {fold}: {score(held_out)}", flush=True)
                own += held_out
                foreign += measure(model, others)
    print(f"canine, against model-labelled marks: {score(own)}")
    print(f"other clinics, against their experts, once a model: {score(foreign)}")


def train(folder: Path, films: list[Film], data: Path) -> Path:
    """Run a study of these films, and return its registered model's folder."""
    study, labels, model = folder / "study", folder / "points.csv", folder / "model"
    timed("corvet", "init", study)
    points = pd.read_csv(data / "canine" / "points.csv")
    points[points.image.isin([film.path.name for film in films])].to_csv(labels, index=False)
    timed("corvet", "-C", study, "add", *(film.path for film in films), labels, "--split", "train")
    seconds, _ = timed("corvet", "-C", study, "run")
    print(f"a study of {len(films)} films ran in {seconds:.0f} s", flush=True)
    timed("corvet", "-C", study, "models", "candidate", "--out", model)
    return model


def measure(model: Path, films: list[Film]) -> list[tuple[Film, float | None]]:
    paths = [film.path for film in films]
    _, output = timed("corvet", "predict", *paths, "--model", model.resolve(), "--json")
    answers = [json.loads(line) for line in output.splitlines()]
    values = {Path(answer["file"]): answer["indices"].get("vhs") for answer in answers}
    return [(film, values[film.path]) for film in films]


if __name__ == "__main__":
    main()
