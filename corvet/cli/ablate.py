"""`corvet ablate`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from corvet.cli.figures import figure, show_table
from corvet.cli.options import json_option, out_option
from corvet.errors import CorvetError
from corvet.training.papers.ablations import GROUPS, variants

if TYPE_CHECKING:
    from corvet.flows.ablation import Result

FIGURES = {"accuracy": ".1%", "MSE": ".3g", "MAE": ".3f", "MAPE": ".1%"}


@click.command("ablate")
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS), case_sensitive=False))
@out_option("Copy each variant's model folder here, for `predict --model`.")
@json_option
@click.pass_obj
def command(folder: Path, groups: tuple[str, ...], out: Path | None, as_json: bool) -> None:
    """Train variants of Li & Zhang's RVT as DVC experiments, and print one table.

    Runs modules, block and loss unless groups are named. Each variant takes the rvt preset and
    whatever else `train` sets in params.yaml. Finished ones are not run again.
    """
    from corvet.flows.ablation import ablate, copy_models
    from corvet.study.folder import Study

    chosen = variants(groups or ("modules", "block", "loss"))
    results = list(ablate(Study(folder), chosen, lambda text: click.echo(text, err=True)))
    if out:
        copy_models(Study(folder), results, out)
    if as_json:
        click.echo(json.dumps([result._asdict() for result in results]))
    else:
        _show(results)
    if failed := [result.title for result in results if result.metrics is None]:
        raise CorvetError(f"These failed, for the reasons above: {'; '.join(failed)}.")


def _show(results: list[Result]) -> None:
    keys = {key for result in results for key in result.metrics or {}}
    columns = {
        f"{cohort} {name}": (key, style)
        for cohort in ("val", "test")
        for name, style in FIGURES.items()
        if (key := f"{cohort}_benchmark_{name.lower()}") in keys
    }
    rows = [
        [title, *(figure((metrics or {}).get(key), style) for key, style in columns.values())]
        for title, _, metrics in results
    ]
    show_table(["Variant", *columns], rows)
    if any(result.metrics and result.metrics["synthetic"] for result in results):
        click.echo("These figures are synthetic.")
    click.echo("Refused images count by their best guess. --json has every figure.")
