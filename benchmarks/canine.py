"""Score models on real dogs: by folds of one hospital's films, and on other clinics' films.

Each fold has a starter that never saw it. Those that STARTERS lacks are built there first.
"""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

import miscounts
import pandas as pd
from canine_changes import HARMLESS, HIDING, UNMEASURABLE, write_changed
from canine_scores import (
    FOLDS,
    Film,
    Measured,
    canine_films,
    other_clinics_films,
    region_scores,
    score,
)
from common import data_folder, study_with_starter, timed

PARTS = ("starter", "changes", "miscounts", "study", "shipped", "speed")
WRONG = 0.7  # vertebrae


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="by default, all")
    parser.add_argument("--fold", type=int, choices=range(FOLDS), help="score this fold alone")
    parser.add_argument("--starters", type=Path, default=Path("build/starters"))
    parser.add_argument("--model", type=Path, help="score this model folder, and nothing else")
    parser.add_argument("--keep", type=Path, help="keep the studies and the overlays here")
    options = parser.parse_args()
    data, parts = data_folder(), options.parts or PARTS
    films = canine_films(data)
    numbers = range(FOLDS) if options.fold is None else [options.fold]
    folds = {n: [film for film in films if film.fold == n] for n in numbers}
    if options.model:
        model = options.model.resolve()
        report("The model", [pair for own in folds.values() for pair in measure(model, own)])
        print(f"On other clinics: {score(measure(model, other_clinics_films(data)))}")
        return
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.keep or Path(scratch)).resolve()
        if set(parts) - {"shipped", "speed"}:
            held = {starter_for(n, own, options.starters, data): own for n, own in folds.items()}
        if "starter" in parts:
            out = ["--out", work / "starter"] if options.keep else []
            report("Starter", [pair for m, own in held.items() for pair in measure(m, own, *out)])
        if "changes" in parts:
            changes(held, work / "changes")
        if "miscounts" in parts:
            planted_miscounts(held, data)
        if "study" in parts:
            studies(held, films, data, work)
        if "shipped" in parts:
            shipped(data)
        if "speed" in parts:
            speed(films)


def starter_for(fold: int, held_out: list[Film], starters: Path, data: Path) -> Path:
    folder = starters.resolve() / f"fold-{fold}"
    if not (folder / "model.json").exists():
        without = [f"--without={film.path.name}" for film in held_out]
        timed(
            sys.executable,
            "-m",
            "corvet.training.starter.build",
            data / "canine/images",
            folder,
            *without,
        )
    return folder


def answers(model: Path | str, paths: list[Path], *options: object) -> list[dict]:
    _, output = timed("corvet", "predict", *paths, "--model", model, "--json", *options)
    return [json.loads(line) for line in output.splitlines()]


def measure(model: Path | str, films: list[Film], *options: object) -> Measured:
    return list(zip(films, answers(model, [film.path for film in films], *options), strict=True))


def report(title: str, measured: Measured) -> None:
    print(f"{title}, against model-labelled marks: {score(measured)}")
    if (atrium := score(measured, "vlas")).errors:
        print(f"  {atrium}")
    if any(answer["regions"] for _, answer in measured):
        print(f"  {region_scores(measured)}")
    given = [(film, answer["indices"]["vhs"]) for film, answer in measured if answer["indices"]]
    worst = sorted(given, key=lambda pair: -abs(pair[1] - pair[0].vhs))[:4]
    print(
        "  Worst:", *(f"{film.path.name} {vhs - film.vhs:+.2f}" for film, vhs in worst), flush=True
    )


def changes(held: dict[Path, list[Film]], work: Path) -> None:
    changed: dict[str, Measured] = defaultdict(list)
    for model, films in held.items():
        own = [film._replace(vhs=a["indices"].get("vhs")) for film, a in measure(model, films)]
        for name, change in (HARMLESS | HIDING | UNMEASURABLE).items():
            # A harmless change is scored against the model's own value on the film as it was.
            copies = write_changed(
                own if name in HARMLESS else films, change, work / model.name / name
            )
            changed[name] += measure(model, copies)
    for name, measured in changed.items():
        result = score(measured)
        if name in HIDING:
            wrong = sum(error > WRONG for error in result.errors)
            print(f"{name}: {result}; {wrong} wrong by over {WRONG} with no flag")
        else:
            print(f"{name}: {result}")


def planted_miscounts(held: dict[Path, list[Film]], data: Path) -> None:
    trials = []
    for starter, films in held.items():
        reads = miscounts.tabled_reads(data / "canine", [film.path.name for film in films])
        trials += miscounts.check_counts(reads, starter).trials
    miscounts.report("Model-labelled reads of held-out dogs", miscounts.Scores(trials))
    miscounts.other_clinics(data)


def studies(held: dict[Path, list[Film]], films: list[Film], data: Path, work: Path) -> None:
    own, foreign, seconds = [], [], []
    for starter, held_out in held.items():
        folder = work / f"study-{starter.name}"
        seconds.append(
            train(folder, [f for f in films if f.fold != held_out[0].fold], starter, data)
        )
        own += measure(folder / "model", held_out)
        foreign += measure(folder / "model", other_clinics_films(data))
    report("A study's default model", own)
    print(f"  On other clinics, once a fold: {score(foreign)}")
    print(f"  A study ran in {fmean(seconds):.0f} s")


def train(folder: Path, films: list[Film], starter: Path, data: Path) -> float:
    """Run a study of these films, and copy out its registered model. Gives the run's seconds."""
    study, tables = folder / "study", [folder / "points.csv", folder / "outlines.csv"]
    study_with_starter(study, starter)
    for table in tables:
        marks = pd.read_csv(data / "canine" / table.name)
        marks[marks.image.isin([film.path.name for film in films])].to_csv(table, index=False)
    timed("corvet", "-C", study, "add", *(film.path for film in films), *tables, "--split", "train")
    seconds, _ = timed("corvet", "-C", study, "run")
    timed("corvet", "-C", study, "models", "candidate", "--out", folder / "model")
    return seconds


def shipped(data: Path) -> None:
    print(f"The starter on other clinics: {score(measure('starter', other_clinics_films(data)))}")
    unmeasurable = {
        "human chests": data / "chest/test/images",
        "human skulls": data / "ceph/test1/images",
        "a dog's abdomen": data / "dogs/95.png",
        "d082, whose T9 is cut off": data / "canine/images/d082.jpg",
    }
    for name, path in unmeasurable.items():
        found = answers("starter", [path])
        print(f"  {name}: {sum(not answer['indices'] for answer in found)} of {len(found)} refused")


def speed(films: list[Film]) -> None:
    predict = "corvet", "predict", "--model", "starter"
    paths = [film.path for film in films]
    cold = median(timed(*predict, path)[0] for path in paths[:9])
    one, every = (timed("taskset", "-c", 0, *predict, *some)[0] for some in (paths[:1], paths))
    further = (every - one) / (len(paths) - 1)
    print(
        f"One film from a cold start: {cold:.2f} s; each further film on one core: {further:.3f} s"
    )


if __name__ == "__main__":
    main()
