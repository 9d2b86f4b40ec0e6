"""`corvet demo`"""

import shlex
from pathlib import Path

import click

from corvet.cli import promote


@click.command("demo")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.pass_context
def command(context: click.Context, folder: Path) -> None:
    """Build a synthetic study and run it to a released model."""
    from corvet.flows.demo import run_demo

    def say(step: str) -> None:
        click.secho(f"\n{step}", bold=True)

    study = run_demo(folder, say)
    say("Promoting the candidate")
    context.obj = folder
    context.invoke(promote.command, reason="synthetic demo", approver="demo")
    say("Done. All of it is synthetic, and says nothing about real dogs.")
    name = shlex.quote(str(folder))
    click.echo(
        f"Model card: {(study.reports / 'model_card.html').as_uri()}\n"
        f"Report: {study.report.as_uri()}\nNext, try:\n"
        f"  corvet -C {name} predict {name}/synthetic/new/images --out {name}/measured\n"
        f"  corvet -C {name} serve\n"
        f"  corvet -C {name} status\n"
        f"  corvet -C {name} agreement\n"
        f"  corvet roc {name}/reports/evaluation/echo_cases.csv "
        "--score vhs --score ahvi3 --truth both\n"
        f"  (cd {name} && dvc repro)"
    )
