"""How many planted miscounts a study disputes, and how many right reads. canine.py runs it."""

import csv
import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from canine_scores import DISCS
from common import study_with_starter, timed
from PIL import Image
from scipy.io import loadmat

LANDMARKS = ("carina", "apex", "short_cranial", "short_caudal", "t4_cranial", "t9_caudal")

# The vertebrae by which the line's start and its end are moved toward the tail.
MISCOUNTS = {
    "five at the start": (1, 0),
    "five at the end": (0, -1),
    "seven at the start": (-1, 0),
    "seven at the end": (0, 1),
}
SHIFTED = {"six from T5": (1, 1)}  # which is no miscount
AS_READ = "as read"


class Read(NamedTuple):
    film: Path
    reader: str
    points: np.ndarray  # in the order of LANDMARKS
    discs: np.ndarray | None = None  # without them, the line's vertebrae are taken to be equal


class Trial(NamedTuple):
    film: str
    reader: str
    line: str  # AS_READ, or a key of MISCOUNTS or SHIFTED
    disputed: bool


class Scores(NamedTuple):
    """To pool folds, join their trials."""

    trials: list[Trial]

    @property
    def caught(self) -> float:
        """The share of planted miscounts that were disputed."""
        return self.share(MISCOUNTS)

    @property
    def right_disputed(self) -> float:
        """The share of the reads, as they were given, that were disputed."""
        return self.share([AS_READ])

    def share(self, lines: Collection[str]) -> float:
        return float(np.mean([trial.disputed for trial in self.trials if trial.line in lines]))


def check_counts(reads: list[Read], starter: Path | None = None) -> Scores:
    """Add each read to a new study, with its planted lines as other readers' reads."""
    planted = [(read, *line) for read in reads for line in _lines(read)]
    with tempfile.TemporaryDirectory() as scratch:
        study, table = Path(scratch) / "study", Path(scratch) / "reads.csv"
        study_with_starter(study, starter)
        rows = [
            (read.film.name, f"r{n}", landmark, *point)
            for n, (read, _, points) in enumerate(planted)
            for landmark, point in zip(LANDMARKS, points, strict=True)
        ]
        with table.open("w", newline="") as file:
            csv.writer(file).writerows([("image", "reader", "landmark", "x", "y"), *rows])
        timed("corvet", "-C", study, "add", *sorted({read.film for read in reads}), table)
        timed("dvc", "repro", "import_reviews", cwd=study)  # and so no model is trained
        status = json.loads(timed("corvet", "-C", study, "status", "--json")[1])
    if status["refused"]:
        sys.exit(f"The study refused {status['refused'][0]}")
    notes = " ".join(note["reason"] for note in status["notes"])
    trials = [
        Trial(read.film.name, read.reader, line, f"disputed: r{n}'s line" in notes)
        for n, (read, line, _) in enumerate(planted)
    ]
    return Scores(trials)


def _lines(read: Read) -> Iterator[tuple[str, np.ndarray]]:
    """The read itself, and each planted line that stays on the film."""
    yield AS_READ, read.points
    discs = np.linspace(*read.points[4:], len(DISCS)) if read.discs is None else read.discs
    vertebrae = np.array([discs[1] - discs[0], discs[-1] - discs[-2]])
    with Image.open(read.film) as film:
        size = np.array(film.size)
    for line, steps in (MISCOUNTS | SHIFTED).items():
        points = read.points.copy()
        points[4:] += vertebrae * np.array(steps)[:, None]
        if ((points >= 0) & (points < size - 1)).all():
            yield line, points


def tabled_reads(folder: Path, films: Collection[str] | None = None) -> list[Read]:
    """Those of canine/ or figures/, on all of its films or on those named."""
    marks = defaultdict(dict)
    for table in filter(Path.exists, (folder / "points.csv", folder / "more_points.csv")):
        for row in csv.DictReader(table.read_text().splitlines()):
            marks[row["image"], row["reader"]][row["landmark"]] = float(row["x"]), float(row["y"])
    reads = []
    for (image, reader), own in marks.items():
        if films is None or image in films:
            points = np.array([own[name] for name in LANDMARKS])
            discs = np.array([own[name] for name in DISCS]) if own.keys() >= set(DISCS) else None
            reads.append(Read(folder / "images" / image, reader, points, discs))
    return reads


def dogheart_reads(folder: Path) -> list[Read]:
    return [
        Read(folder / "Images" / f"{path.stem}.png", "dogheart", loadmat(path)["six_points"])
        for path in sorted((folder / "Labels").glob("*.mat"))
    ]


def report(title: str, scores: Scores) -> None:
    print(
        f"{title}: {scores.caught:.1%} of planted miscounts caught, "
        f"{scores.right_disputed:.1%} of right reads disputed"
    )
    for line in (*MISCOUNTS, AS_READ, *SHIFTED):
        trials = [trial for trial in scores.trials if trial.line == line]
        wrong = sorted({trial.film for trial in trials if trial.disputed != (line in MISCOUNTS)})
        disputed = sum(trial.disputed for trial in trials)
        print(f"  {line}: {disputed} of {len(trials)} disputed; wrong on {wrong or 'none'}")


def other_clinics(data: Path, starter: Path | None = None) -> None:
    """Experts' reads, two of which were published with a miscount."""
    sources = csv.DictReader((data / "figures" / "sources.csv").read_text().splitlines())
    kinds = {row["image"]: row["kind"] for row in sources}
    reads = tabled_reads(data / "figures") + dogheart_reads(data / "dogheart")
    trials = check_counts(reads, starter).trials
    dogs = [trial for trial in trials if kinds.get(trial.film, "dog") == "dog"]
    report("Dogs of other clinics", Scores(dogs))
    for trial in trials:
        if trial not in dogs and trial.line == AS_READ:
            verdict = "disputed" if trial.disputed else "not disputed"
            print(f"  {trial.film} ({kinds[trial.film]}), as published: {verdict}")
