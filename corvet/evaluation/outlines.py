"""Jeong & Sung's figures: how outlines overlap the readers', and how their sizes follow them."""

import numpy as np
from scipy import stats

from corvet.domain.label import Label
from corvet.domain.protocol import Protocol
from corvet.domain.read import as_arrays
from corvet.evaluation.results import RegionFigures, SizeFigures
from corvet.inference.prediction import Prediction
from corvet.io.images.outlines import overlap

Pairs = list[tuple[Prediction, Label]]


def region_figures(pairs: Pairs, protocol: Protocol) -> dict[str, RegionFigures]:
    """Average the overlap over every image, refused or not. A missing region scores 0."""
    figures = {}
    for name in protocol.regions:
        overlaps = [
            overlap(np.array(answer.regions[name]), np.array(label.regions[name]))
            if name in answer.regions
            else (0, 0, 0)
            for answer, label in pairs
        ]
        dice, precision, recall = np.mean(overlaps, axis=0)
        figures[name] = RegionFigures(dice=dice, precision=precision, recall=recall)
    return figures


def size_figures(answered: Pairs, protocol: Protocol) -> dict[str, SizeFigures]:
    wanted = [protocol.sizes(as_arrays(label.regions)) for _, label in answered]
    figures = {}
    for name in protocol.measurements if answered else ():
        readers = np.array([sizes[name] for sizes in wanted])
        model = np.array([answer.measurements[name] for answer, _ in answered])
        fit = {}
        if len(model) > 2 and np.ptp(model) and np.ptp(readers):
            line, ranks = stats.linregress(readers, model), stats.spearmanr(readers, model)
            fit = {"pearson": line.rvalue, "spearman": ranks.statistic, "slope": line.slope}
        figures[name] = SizeFigures(relative_error=np.abs(model / readers - 1).mean(), **fit)
    return figures
