"""ROC analysis of the columns of a user's table."""

import re
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from corvet.arrays import Floats
from corvet.documents import Document
from corvet.errors import BadFileError, CorvetError
from corvet.stats import roc
from corvet.tables import Table, is_missing, quoted, read_table

TRUTHS = {
    **dict.fromkeys(("1", "true", "yes", "y", "positive", "pos"), 1.0),
    **dict.fromkeys(("0", "false", "no", "n", "negative", "neg"), 0.0),
}
OPTIMISM = (
    "Youden's sensitivity and specificity are measured on the rows that chose the cutoff, "
    "so they are optimistic. Test the cutoff on other cases before using it."
)


class ScoreReport(roc.Auc):
    n: int
    positives: int
    left_out: int
    youden: roc.Cutoff | None


class PairReport(roc.Comparison):
    a: str
    b: str
    n: int


class RocReport(Document):
    scores: dict[str, ScoreReport]
    comparisons: tuple[PairReport, ...]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]


def analyse_table(
    path: Path, *, scores: Sequence[str], truth: str, positive: str | None = None
) -> RocReport:
    """Each score uses the rows that have it and the truth; a comparison, those that have both."""
    table = read_table(path, columns=[*scores, truth])
    classes = _truth(table, truth, positive)
    values = {name: table.numbers(name) for name in scores}
    reports = {name: _score(path, name, column, classes) for name, column in values.items()}
    notes = [] if positive is None else [_negatives_note(table.text(truth), classes)]
    return RocReport(
        scores=reports,
        comparisons=tuple(_pair(a, b, values, classes) for a, b in combinations(values, 2)),
        warnings=tuple(text for pair in reports.items() for text in _warnings(*pair)),
        notes=(*notes, OPTIMISM),
    )


def _truth(table: Table, column: str, positive: str | None) -> Floats:
    """1, 0, or NaN where blank."""
    words = [_word(cell) for cell in table.text(column)]
    meanings = TRUTHS if positive is None else _meanings(table, column, _word(positive))
    for row, word in enumerate(words):
        if word not in meanings and not is_missing(word):
            raise table.fault(
                row,
                column,
                "is not 0/1, true/false, yes/no or positive/negative. "
                "Correct it, or name the positive value with --positive",
            )
    return np.array([meanings.get(word, np.nan) for word in words])


def _meanings(table: Table, column: str, positive: str) -> dict[str, float]:
    words = set(map(_word, table.text(column)))
    if positive not in words:
        present = ", ".join(quoted(word) for word in sorted(words)[:10])
        problem = f"no row has {quoted(positive)} in the column {column}"
        raise BadFileError(table.path, f"{problem}. Give --positive one of {present}")
    # Among named classes these are findings and not gaps: none/severe, -/+.
    findings = {"none", "-"} if positive.startswith("+") else {"none"}
    negatives = (word for word in words if word in findings or not is_missing(word))
    return dict.fromkeys(negatives, 0.0) | {positive: 1.0}


def _word(cell: str) -> str:
    """A column of whole numbers that has a gap is often saved as 1.0 and 0.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell.strip().casefold())


def _negatives_note(cells: list[str], classes: Floats) -> str:
    words = sorted({_word(cell) for cell, truth in zip(cells, classes, strict=True) if truth == 0})
    more = f" and {len(words) - 20} more" if len(words) > 20 else ""
    return f"Counted as negative: {', '.join(map(quoted, words[:20]))}{more}."


def _complete(*columns: Floats) -> Floats:
    rows = np.array(columns)
    return np.asarray(rows[:, ~np.isnan(rows).any(axis=0)])


def _score(path: Path, name: str, column: Floats, classes: Floats) -> ScoreReport:
    scores, truth = _complete(column, classes)
    try:
        area = roc.auc(scores, truth)
    except CorvetError as error:
        raise BadFileError(path, f"column {name}: {error} Check the truth column") from None
    return ScoreReport(
        **area.model_dump(),
        n=len(truth),
        positives=int(truth.sum()),
        left_out=len(classes) - len(truth),
        youden=roc.youden(scores, truth),
    )


def _pair(a: str, b: str, values: dict[str, Floats], classes: Floats) -> PairReport:
    first, second, truth = _complete(values[a], values[b], classes)
    if min(truth.sum(), (1 - truth).sum()) < roc.MIN_CASES:
        return PairReport(a=a, b=b, n=len(truth), z=None, p=None)
    return PairReport(a=a, b=b, n=len(truth), **roc.compare(first, second, truth).model_dump())


def _warnings(name: str, report: ScoreReport) -> list[str]:
    warnings = []
    if report.left_out:
        total = report.n + report.left_out
        warnings.append(f"{name}: {report.left_out} of the {total} rows left out for a blank.")
    if report.auc < 0.5:
        warnings.append(
            f"{name}: the AUC is under 0.5, so higher scores go with negative cases. "
            "The score is not flipped: check which class is positive."
        )
    if report.low == report.high:
        warnings.append(
            f"{name}: the interval has no width, since the classes never overlap or all scores "
            "tie. That does not make the AUC certain."
        )
    return warnings
