"""`corvet roc`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from corvet.cli.figures import figure, interval, show_table
from corvet.cli.options import json_option

if TYPE_CHECKING:
    from corvet.stats.roc_table import RocReport


@click.command("roc")
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--score",
    "scores",
    metavar="COL",
    multiple=True,
    required=True,
    help="A column of scores, higher in positive cases. Repeat it to compare scores.",
)
@click.option(
    "--truth",
    metavar="COL",
    required=True,
    help="The column of 0/1, true/false, yes/no or positive/negative.",
)
@click.option("--positive", metavar="VALUE", help="The positive truth value. Others are negative.")
@json_option
def command(
    table: Path, scores: tuple[str, ...], truth: str, positive: str | None, as_json: bool
) -> None:
    """ROC analysis of any table. It needs no study.

    Gives each score's AUC and Youden cutoff, and DeLong's test of each pair of scores.
    """
    from corvet.stats.roc_table import analyse_table

    report = analyse_table(table, scores=scores, truth=truth, positive=positive)
    if as_json:
        click.echo(report.model_dump_json(indent=2))
        return
    _show_scores(report)
    _show_comparisons(report)
    for text in (*(f"Warning: {warning}" for warning in report.warnings), *report.notes):
        click.echo(text)


def _show_scores(report: "RocReport") -> None:
    show_table(
        ("Score", "Rows", "Positive", "AUC", "95% interval"),
        (
            (name, score.n, score.positives, figure(score.auc), interval(score.low, score.high))
            for name, score in report.scores.items()
        ),
    )
    show_table(
        ("Score", "Youden cutoff", "Sensitivity", "Specificity"),
        (
            (name, f"> {cut.threshold:.10g}", f"{cut.sensitivity:.1%}", f"{cut.specificity:.1%}")
            if (cut := score.youden)
            else (name, "none beats chance")
            for name, score in report.scores.items()
        ),
    )


def _show_comparisons(report: "RocReport") -> None:
    if report.comparisons:
        show_table(
            ("DeLong's paired test", "Rows", "z", "p"),
            (
                (f"{pair.a} minus {pair.b}", pair.n, figure(pair.z), figure(pair.p, ".3g"))
                for pair in report.comparisons
            ),
        )
