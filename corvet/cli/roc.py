"""`corvet roc`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from corvet.cli.figures import figure, interval, show_table
from corvet.cli.options import file_option, json_option

if TYPE_CHECKING:
    from corvet.evaluation.roc_table import RocReport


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
@click.option("--positive", metavar="VALUE", multiple=True, help="A positive truth value. Repeats.")
@click.option(
    "--negative", metavar="VALUE", multiple=True, help="A negative one. By default, all others."
)
@click.option("--patient", metavar="COL", help="Whose each row is, where a patient has several.")
@click.option(
    "--cutoff",
    "cutoffs",
    type=float,
    multiple=True,
    help="Also score calling what is above this positive.",
)
@file_option("--plot", text="Draw the curves, as FILE.png and FILE.pdf.")
@json_option
def command(
    table: Path,
    scores: tuple[str, ...],
    truth: str,
    positive: tuple[str, ...],
    negative: tuple[str, ...],
    patient: str | None,
    cutoffs: tuple[float, ...],
    plot: Path | None,
    as_json: bool,
) -> None:
    """ROC analysis of any table. It needs no study.

    Gives each score's AUC and Youden cutoff, and DeLong's test of each pair of scores.
    """
    from corvet.evaluation.roc_table import analyse, read_rows

    in_both = set(map(str.casefold, negative)) & set(map(str.casefold, positive))
    if in_both or (negative and not positive):
        raise click.UsageError("--negative needs --positive, with other values.")
    rows = read_rows(
        table, scores=scores, truth=truth, positive=positive, negative=negative, patient=patient
    )
    report = analyse(rows, cutoffs)
    if plot:
        from corvet.reports import plots
        from corvet.stats.roc import curve

        lines: list[plots.RocLine] = [
            (name, curve(*rows.complete(name)[:2]), area, None)
            for name, area in report.scores.items()
        ]
        plots.save(plots.roc(lines, title=truth), plot)
    if as_json:
        click.echo(report.model_dump_json(indent=2))
        return
    _show_scores(report)
    _show_cutoffs(report)
    _show_comparisons(report)
    for warning in report.warnings:
        click.echo(f"Warning: {warning}")
    for note in report.notes:
        click.echo(note)


def _show_scores(report: RocReport) -> None:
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


def _show_cutoffs(report: RocReport) -> None:
    rows = []
    for name, score in report.scores.items():
        for cutoff in score.cutoffs:
            rates = filter(None, (cutoff.sensitivity, cutoff.specificity))
            cells = [f"{rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%})" for rate in rates]
            rows.append((name, f"> {cutoff.threshold:g}", *cells))
    if rows:
        show_table(("Score", "Given cutoff", "Sensitivity", "Specificity"), rows)


def _show_comparisons(report: RocReport) -> None:
    if report.comparisons:
        show_table(
            ("DeLong's paired test", "Rows", "z", "p"),
            (
                (f"{pair.a} minus {pair.b}", pair.n, figure(pair.z), figure(pair.p, ".3g"))
                for pair in report.comparisons
            ),
        )
