"""The demo: a synthetic study, taken round the label loop by two simulated readers."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from corvet.arrays import Points
from corvet.errors import CorvetError
from corvet.flows.launch import launch
from corvet.study.create import create_study
from corvet.study.folder import Study
from corvet.study.guidance import newest_worksheet
from corvet.study.inbox import add
from corvet.synthetic.cohort import write_cohort
from corvet.synthetic.readers import READERS
from corvet.tables import read_table, write_table

DOGS, NEW_DOGS = 160, 4
FIRST_READS = 10

# Small enough for a laptop's minutes; a real study keeps the defaults.
QUICK = {
    "prelabel": {"size": 160, "min_steps": 200, "zoom": 0},
    "train": {"size": 256, "epochs": 0, "min_steps": 450, "zoom": 0.45},
}


def run_demo(root: Path, say: Callable[[str], None]) -> Study:
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise CorvetError(f"{root} is not empty. Name a new folder for the demo.")
    study, source = _quick_study(root), root / "synthetic"
    say(f"Drawing {DOGS} synthetic dogs")
    truth = write_cohort(source, count=DOGS)
    write_cohort(source / "new", count=NEW_DOGS, seed=1)
    first = _signed(dict.fromkeys(list(truth)[:FIRST_READS]), truth, study)
    say(f"Two simulated readers read {FIRST_READS} of them, and a few-shot model proposes the rest")
    _submit(study, source / "first_reads.csv", first, images=source / "images")
    launch(study)
    say(
        "The readers correct the pre-labels and read the test images blind; then a model is trained"
    )
    _submit(study, source / "reviews.csv", _signed(_tasks(study), truth, study))
    launch(study)
    return study


def _quick_study(root: Path) -> Study:
    study, yaml = create_study(root), YAML()
    params = yaml.load(study.params_file)
    for section, settings in QUICK.items():
        params[section].update(settings)
    yaml.dump(params, study.params_file)
    return Study(root)


def _tasks(study: Study) -> dict[str, Points | None]:
    """What the worksheet shows a reader for each file: a pre-label, or nothing."""
    sheet = newest_worksheet(study)
    if sheet is None:
        return {}
    table = read_table(sheet, columns=("original", "x", "y"))
    shown = defaultdict(list)
    for file, x, y in zip(table.text("original"), *map(table.numbers, "xy"), strict=True):
        shown[Path(file).name].append((x, y))
    return {name: None if np.isnan(rows).any() else np.array(rows) for name, rows in shown.items()}


def _signed(
    tasks: dict[str, Points | None], truth: dict[str, Points], study: Study
) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    seeds = {name: seed for seed, name in enumerate(truth)}
    for name, shown in tasks.items():
        for reader in READERS:
            points = reader.read(truth[name], seed=seeds[name], shown=shown).round(1)
            rows += [
                (name, reader.name, landmark, x, y, "nothing" if shown is None else "prelabel")
                for landmark, (x, y) in zip(study.protocol.landmarks, points, strict=True)
            ]
    return rows


def _submit(
    study: Study, path: Path, rows: list[tuple[object, ...]], *, images: Path | None = None
) -> None:
    write_table(path, ("image", "reader", "landmark", "x", "y", "shown"), rows)
    add(study, [images, path] if images else [path], reader=None, site="", split=None)
