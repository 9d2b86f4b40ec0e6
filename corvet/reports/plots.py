"""The evaluation's plots, as PNG."""

import io
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corvet.arrays import Floats
from corvet.learn.history import History
from corvet.stats.agreement import BlandAltman
from corvet.stats.roc import Auc, CutoffScore

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#666666"


def bland_altman(readers: Floats, model: Floats, limits: BlandAltman, *, title: str) -> bytes:
    axes = _axes(title, "Mean of model and readers", "Model minus readers")
    axes.scatter((readers + model) / 2, model - readers, s=18, color=BLUE, alpha=0.7)
    axes.axhline(limits.bias, color=ORANGE, label="Bias")
    axes.axhline(limits.low, color=GREY, linestyle="--", label="95% limits of agreement")
    axes.axhline(limits.high, color=GREY, linestyle="--")
    axes.margins(y=0.25)
    axes.legend(frameon=False, ncols=2, loc="upper center")
    return _png(axes)


def roc(
    false_rate: Floats, true_rate: Floats, area: Auc, cutoff: CutoffScore | None, *, title: str
) -> bytes:
    axes = _axes(title, "1 - specificity", "Sensitivity")
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    label = f"AUC {area.auc:.3f} ({area.low:.3f} to {area.high:.3f})"
    axes.plot(false_rate, true_rate, color=BLUE, label=label)
    if cutoff and cutoff.sensitivity and cutoff.specificity:
        place = 1 - cutoff.specificity.value, cutoff.sensitivity.value
        axes.plot(*place, "o", color=ORANGE, label="Cutoff fitted on validation")
    axes.legend(frameon=False, loc="lower right")
    return _png(axes)


def confusion(counts: list[list[int]], names: tuple[str, ...], *, title: str) -> bytes:
    axes = _axes(title, "Model's class", "Readers' class")
    axes.imshow(counts, cmap="Blues", vmin=0, aspect="auto")
    axes.set_xticks(range(len(names)), names)
    axes.set_yticks(range(len(names)), names)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if count > np.max(counts) / 2 else "black"
        axes.text(column, row, str(count), ha="center", va="center", color=colour)
    return _png(axes)


def loss(history: History, *, title: str) -> bytes:
    axes = _axes(title, "Step", "Loss")
    for n, (part, group) in enumerate(groupby(history.in_a_row(), lambda epoch: epoch.part)):
        epochs = list(group)
        steps, held = [one.step for one in epochs], [one.validation_loss for one in epochs]
        axes.plot(steps, [one.loss for one in epochs], color=BLUE, label="_" * n + "Training")
        if None not in held:
            axes.plot(steps, np.array(held), color=ORANGE, label="_" * n + "Validation")
        axes.text(steps[0], 0.01, part, color=GREY, transform=axes.get_xaxis_transform())
    axes.margins(y=0.1)
    axes.legend(frameon=False, loc="upper right")
    return _png(axes)


def _axes(title: str, across: str, up: str) -> Axes:
    axes = Figure(figsize=(5, 4), layout="constrained").subplots()
    axes.set_title(title, fontsize=11, parse_math=False)
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _png(axes: Axes) -> bytes:
    file = io.BytesIO()
    if figure := axes.get_figure(root=True):
        figure.savefig(file, format="png", dpi=150, metadata={"Software": None})
    return file.getvalue()
