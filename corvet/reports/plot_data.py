"""The tables behind the plots, which `dvc plots` draws too."""

from pathlib import Path

import numpy as np

from corvet.evaluation.scoring import Outcomes
from corvet.io.tables import write_table
from corvet.util.arrays import Floats

CASE_COLUMNS = ("image", "reader", "model", "mean", "difference", "reader_class", "model_class")


def write_cases(path: Path, answered: Outcomes | None, *, synthetic: bool = False) -> None:
    rows = []
    if answered:
        classes = answered.protocol.main.classes
        for outcome, *pair in zip(answered.outcomes, answered.readers, answered.model, strict=True):
            named = [classes.names[classes.number(value)] if classes else "" for value in pair]
            figures = np.round([*pair, np.mean(pair), pair[1] - pair[0]], 6)
            rows.append([outcome.case.image, *figures, *named, synthetic])
    write_table(path, (*CASE_COLUMNS, "synthetic"), rows)


def write_curve(path: Path, curve: tuple[Floats, Floats] | None) -> None:
    rows = np.transpose(curve).tolist() if curve else []
    write_table(path, ("false_positive_rate", "sensitivity"), rows)
