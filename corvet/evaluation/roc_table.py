"""ROC analysis of the columns of a user's table."""

import re
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corvet.errors import BadFileError, CorvetError
from corvet.io.tables import Table, is_missing, quoted, read_table, summaries
from corvet.stats import roc
from corvet.util.arrays import Floats
from corvet.util.documents import Document

TRUTHS = {
    **dict.fromkeys(("1", "true", "yes", "y", "positive", "pos"), 1.0),
    **dict.fromkeys(("0", "false", "no", "n", "negative", "neg"), 0.0),
}
SUBJECTS = ("patient", "subject", "id", "image")
UNKNOWN = {"unknown", "?", "not done", "pending"}
OPTIMISM = (
    "Youden's sensitivity and specificity are measured on the rows that chose the cutoff, "
    "so they are optimistic. Test the cutoff on other cases before using it."
)


class Given(Document):
    threshold: float
    sensitivity: roc.Proportion | None
    specificity: roc.Proportion | None


class ScoreReport(roc.Auc):
    n: int
    positives: int
    left_out: int
    youden: roc.Cutoff | None
    cutoffs: list[Given]


class PairReport(roc.Comparison):
    a: str
    b: str
    n: int


class RocReport(Document):
    scores: dict[str, ScoreReport]
    comparisons: tuple[PairReport, ...]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]


class Rows(NamedTuple):
    """A table's columns, with NaN for a blank."""

    path: Path
    scores: dict[str, Floats]
    truth: Floats
    patients: Floats  # a number that identifies each row's patient
    notes: list[str]

    def complete(self, *names: str) -> Floats:
        """Stack these scores, the truth and the patient, for the rows that have them all."""
        rows = np.array([*(self.scores[name] for name in names), self.truth, self.patients])
        return np.asarray(rows[:, ~np.isnan(rows).any(axis=0)])


def read_rows(
    path: Path,
    *,
    scores: Sequence[str],
    truth: str,
    positive: Sequence[str],
    negative: Sequence[str],
    patient: str | None,
) -> Rows:
    patient_column = [patient] if patient else []
    table = read_table(path, columns=[*scores, truth, *patient_column])
    subject = table.first_heading(*(patient_column or SUBJECTS))
    if subject in [table.heading(column) for column in (*scores, truth)]:
        subject = None
    names, sites = (
        table.text(column) if column else [""] * len(table)
        for column in (subject, table.first_heading("site"))
    )
    notes = []
    if totals := summaries(names):
        notes.append(f"Left out as totals: {', '.join(map(quoted, sorted(totals)))}.")
    words = [
        "" if name in totals else _word(cell)
        for name, cell in zip(names, table.text(truth), strict=True)
    ]
    classes = _truth(table, truth, words, [*map(_word, positive)], [*map(_word, negative)])
    if positive:
        notes.append(_negatives_note(words, classes))
    keys = [
        repr(row if is_missing(name) else (site.casefold(), name.casefold()))
        for row, (site, name) in enumerate(zip(sites, names, strict=True))
    ]
    distinct, patients = np.unique(keys, return_inverse=True)
    if len(distinct) < len(table):
        notes.append(
            f"By {subject}, there are {len(distinct)} patients. The intervals allow for that."
        )
    return Rows(
        path, {name: table.numbers(name) for name in scores}, classes, patients.astype(float), notes
    )


def analyse(rows: Rows, cutoffs: Sequence[float]) -> RocReport:
    """Analyse each score, and compare each pair, on the rows that have those and the truth."""
    reports = {name: _score(rows, name, cutoffs) for name in rows.scores}
    return RocReport(
        scores=reports,
        comparisons=tuple(_pair(rows, a, b) for a, b in combinations(rows.scores, 2)),
        warnings=tuple(text for pair in reports.items() for text in _warnings(*pair)),
        notes=(*rows.notes, OPTIMISM),
    )


def _truth(
    table: Table, column: str, words: list[str], positive: list[str], negative: list[str]
) -> Floats:
    """Turn the truth column into 1, 0, or NaN where it is blank."""
    for word in {*positive, *negative} - set(words):
        present = ", ".join(quoted(word) for word in sorted(set(words))[:10])
        problem = f"no row has {quoted(word)} in the column {column}"
        raise BadFileError(table.path, f"{problem}. Give --positive or --negative one of {present}")
    if positive:
        # Among named classes these are findings and not gaps: none/severe, -/+.
        findings = {"none", "-"} if positive[0].startswith("+") else {"none"}
        filled = (w for w in set(words) if w in findings or not (is_missing(w) or w in UNKNOWN))
        meanings = dict.fromkeys(negative or filled, 0.0) | dict.fromkeys(positive, 1.0)
        return np.array([meanings.get(word, np.nan) for word in words])
    for row, word in enumerate(words):
        if word not in TRUTHS and not is_missing(word):
            raise table.fault(
                row,
                column,
                "is not 0/1, true/false, yes/no or positive/negative. "
                "Correct it, or name the positive value with --positive",
            )
    return np.array([TRUTHS.get(word, np.nan) for word in words])


def _word(cell: str) -> str:
    """Normalise a truth value. Whole numbers in a column with a gap are often saved as 1.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell.strip().casefold())


def _negatives_note(cells: list[str], classes: Floats) -> str:
    words = sorted({word for word, truth in zip(cells, classes, strict=True) if truth == 0})
    more = f" and {len(words) - 20} more" if len(words) > 20 else ""
    return f"Counted as negative: {', '.join(map(quoted, words[:20]))}{more}."


def _score(rows: Rows, name: str, cutoffs: Sequence[float]) -> ScoreReport:
    scores, truth, patients = rows.complete(name)
    try:
        area = roc.auc(scores, truth, patients)
    except CorvetError as error:
        raise BadFileError(rows.path, f"column {name}: {error} Check the truth column") from None

    def rate(right: Floats, side: int) -> roc.Proportion | None:
        count = len(set(patients[truth == side]))  # as if one patient's rows always agreed
        return roc.wilson(right[truth == side].mean() * count, count)

    return ScoreReport(
        **area.model_dump(),
        n=len(truth),
        positives=int(truth.sum()),
        left_out=len(rows.truth) - len(truth),
        youden=roc.youden(scores, truth),
        cutoffs=[
            Given(
                threshold=cut, sensitivity=rate(scores > cut, 1), specificity=rate(scores <= cut, 0)
            )
            for cut in cutoffs
        ],
    )


def _pair(rows: Rows, a: str, b: str) -> PairReport:
    columns = rows.complete(a, b)
    try:
        test = roc.compare(*columns)
    except CorvetError:  # too few rows have both
        test = roc.Comparison(z=None, p=None)
    return PairReport(a=a, b=b, n=columns.shape[1], **test.model_dump())


def _warnings(name: str, report: ScoreReport) -> list[str]:
    warnings = []
    if report.left_out:
        total = report.n + report.left_out
        warnings.append(
            f"{name}: {report.left_out} of the {total} rows left out, for lack of a value."
        )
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
