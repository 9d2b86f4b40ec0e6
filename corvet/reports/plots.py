"""The evaluation's plots."""

import io
from itertools import cycle, groupby
from pathlib import Path
from typing import cast

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corvet.evaluation.results import SizeFigures
from corvet.stats.agreement import BlandAltman
from corvet.stats.roc import Auc, Table
from corvet.training.history import History
from corvet.util.arrays import Floats

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#666666"
COLOURS, DASHES = (BLUE, ORANGE, "#009e73", "#000000", "#cc79a7"), ("-", "-", "-.", "--", "--")

Curve = tuple[Floats, Floats]  # false and true positive rates
RocLine = tuple[str, Curve, Auc, Table | None]  # with its name, and a cutoff to mark


def bland_altman(
    first: Floats,
    second: Floats,
    limits: BlandAltman,
    *,
    title: str,
    names: tuple[str, str] = ("readers", "Model"),
) -> Figure:
    axes = _axes(title, "Mean of the two", f"{names[1]} minus {names[0]}".replace("$", r"\$"))
    axes.scatter((first + second) / 2, second - first, s=18, color=BLUE, alpha=0.7)
    axes.axhline(limits.bias, color=ORANGE, label="Bias")
    axes.axhline(limits.low, color=GREY, linestyle="--", label="95% limits of agreement")
    axes.axhline(limits.high, color=GREY, linestyle="--")
    axes.margins(y=0.25)
    axes.legend(frameon=False, ncols=2, loc="upper center")
    return _figure(axes)


def roc(lines: list[RocLine], *, title: str) -> Figure:
    axes = _axes(title, "1 - specificity", "Sensitivity")
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    for (name, curve, area, cutoff), colour, dashes in zip(lines, cycle(COLOURS), cycle(DASHES)):
        label = f"{name or 'AUC'} {area.auc:.3f} ({area.low:.3f} to {area.high:.3f})"
        axes.plot(*curve, color=colour, linestyle=dashes, label=label.replace("$", r"\$"))
        if cutoff and cutoff.sensitivity and cutoff.specificity:
            place = 1 - cutoff.specificity.value, cutoff.sensitivity.value
            axes.plot(*place, "o", color=ORANGE, label="Cutoff fitted on validation")
    axes.legend(frameon=False, loc="lower right", fontsize=8 if len(lines) > 1 else 10)
    return _figure(axes)


def sizes(readers: Floats, model: Floats, fit: SizeFigures, unit: str, *, title: str) -> Figure:
    axes = _axes(title, f"Readers, {unit}", f"Model, {unit}")
    axes.scatter(readers, model, s=18, color=BLUE, alpha=0.7)
    x, y = float(readers.mean()), float(model.mean())
    axes.axline((x, x), slope=1, color=GREY, linestyle=":", label="Equal")
    if fit.slope is not None:
        label = f"Slope {fit.slope:.3f}, Pearson {fit.pearson:.3f}"
        axes.axline((x, y), slope=fit.slope, color=ORANGE, label=label)
    axes.legend(frameon=False, loc="upper left")
    return _figure(axes)


def confusion(counts: list[list[int]], names: tuple[str, ...], *, title: str) -> Figure:
    axes = _axes(title, "Model's class", "Readers' class")
    axes.imshow(counts, cmap="Blues", vmin=0, aspect="auto")
    axes.set_xticks(range(len(names)), names)
    axes.set_yticks(range(len(names)), names)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if count > np.max(counts) / 2 else "black"
        axes.text(column, row, str(count), ha="center", va="center", color=colour)
    return _figure(axes)


def loss(history: History, *, title: str) -> Figure:
    axes = _axes(title, "Step", "Loss")
    for n, (part, group) in enumerate(groupby(history.in_a_row(), lambda epoch: epoch.part)):
        epochs = list(group)
        steps = [epoch.step for epoch in epochs]
        held_out = [epoch.validation_loss for epoch in epochs]
        hide = "_" if n else ""  # the legend leaves out a label that starts with this
        axes.plot(steps, [epoch.loss for epoch in epochs], color=BLUE, label=f"{hide}Training")
        if None not in held_out:
            axes.plot(steps, np.array(held_out), color=ORANGE, label=f"{hide}Validation")
        axes.text(steps[0], 0.01, part, color=GREY, transform=axes.get_xaxis_transform())
    axes.margins(y=0.1)
    axes.legend(frameon=False, loc="upper right")
    return _figure(axes)


def _axes(title: str, across: str, up: str) -> Axes:
    axes = Figure(figsize=(5, 4), layout="constrained").subplots()
    axes.set_title(title, fontsize=11, parse_math=False)
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _figure(axes: Axes) -> Figure:
    return cast(Figure, axes.figure)


def as_png(figure: Figure, dpi: int = 150) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, dpi=dpi, metadata={"Software": None})
    return file.getvalue()


def save(figure: Figure, stem: Path) -> bytes:
    """Save a PDF for print and a PNG, and return the PNG. Neither holds a time or a version."""
    png = as_png(figure)
    stem.with_suffix(".png").write_bytes(png)
    figure.set_layout_engine("none")  # the PNG has settled the layout, which is slow to redo
    with rc_context({"pdf.fonttype": 42}):  # journals refuse the default, Type 3
        unstamped = dict.fromkeys(("CreationDate", "Creator", "Producer"))
        figure.savefig(stem.with_suffix(".pdf"), metadata=unstamped)
    return png
