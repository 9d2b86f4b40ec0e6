"""The demo: a synthetic study, taken round the label loop by two simulated readers."""

import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from corvet.domain.radiograph import Split
from corvet.domain.read import Drawing, named_outlines
from corvet.errors import CorvetError
from corvet.flows.launch import launch
from corvet.ingest.inbox import add
from corvet.io.annotations.labelme import encode
from corvet.io.annotations.sheets import Export
from corvet.io.images.decode import decode
from corvet.io.images.outlines import of_mask, simplified
from corvet.io.tables import read_table, write_table
from corvet.status.guidance import newest_worksheet
from corvet.study.create import create_study
from corvet.study.folder import Study
from corvet.synthetic.cohort import write_cohort
from corvet.synthetic.readers import READERS
from corvet.util.arrays import Points

DOGS, ECHO_DOGS, NEW_DOGS = 160, 80, 4
FIRST_READS, OUTLINED_TWICE = 10, 40

# Small enough for a laptop's minutes; a real study keeps the defaults.
QUICK = {
    "split": {"validation_share": 0.3},  # an interval from an eighth of so few would be rough
    "train": {"epochs": 0, "min_steps": 100},
    "train_regions": {"epochs": 0, "min_steps": 100},
}


def run_demo(root: Path, say: Callable[[str], None]) -> Study:
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise CorvetError(f"{root} is not empty. Name a new folder for the demo.")
    os.environ.pop("MLFLOW_TRACKING_URI", None)  # a team's registry is no place for it
    study = _quick_study(root)
    source = root / "synthetic"
    say(f"Drawing {DOGS} synthetic dogs")
    truth = write_cohort(source, count=DOGS)
    write_cohort(source / "new", count=NEW_DOGS, seed=1)
    first = _signed(dict.fromkeys(list(truth)[:FIRST_READS]), truth, study)
    say(f"Two simulated readers read {FIRST_READS} of them, and a few-shot model proposes the rest")
    _add(study, source / "images", source / "echo.csv", _write_reads(source / "first.csv", first))
    launch(study)
    say("The readers correct the pre-labels, read the test images blind and outline heart and T4")
    _add(study, _write_reads(source / "reviews.csv", _signed(_tasks(study), truth, study)))
    _outline(study, source, list(truth))
    say(f"{ECHO_DOGS} more dogs with a simulated echo are kept apart; then the models are trained")
    _add_echo_cohort(study, root / "synthetic-echo")
    launch(study)
    return study


def _quick_study(root: Path) -> Study:
    study = create_study(root)
    yaml = YAML()
    params = yaml.load(study.params_file)
    for section, settings in QUICK.items():
        params[section].update(settings)
    yaml.dump(params, study.params_file)
    return Study(root)


def _tasks(study: Study) -> dict[str, Points | None]:
    """Read what the worksheet shows a reader for each file: a pre-label, or nothing."""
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


def _write_reads(path: Path, rows: list[tuple[object, ...]]) -> Path:
    write_table(path, ("image", "reader", "landmark", "x", "y", "shown"), rows)
    return path


def _add(study: Study, *paths: Path, reader: str | None = None, split: Split | None = None) -> None:
    add(study, list(paths), reader=reader, site="", split=split)


def _outline(study: Study, source: Path, names: list[str]) -> None:
    """Add outlines as labelme saves them. The second reader draws enough for an audit."""
    for reader, films in zip(READERS, (names, names[:OUTLINED_TWICE]), strict=True):
        folder = source / f"outlines-{reader.name}"
        folder.mkdir()
        for seed, name in enumerate(films):
            drawn = {}
            for region in study.protocol.regions:
                mask = decode(source / "masks" / region / name).pixels > 0
                drawn[region] = reader.outline(simplified(of_mask(mask)[0]), seed=seed).round(1)
            content = encode(Export(name, mask.shape, Drawing(regions=named_outlines(drawn))))
            (folder / name).with_suffix(".json").write_bytes(content)
        _add(study, folder, reader=reader.name)


def _add_echo_cohort(study: Study, folder: Path) -> None:
    truth = write_cohort(folder, count=ECHO_DOGS, seed=2, first=DOGS + 1)
    reads = _write_reads(folder / "reads.csv", _signed(dict.fromkeys(truth), truth, study))
    _add(study, folder / "images", folder / "echo.csv", reads, split="external")
