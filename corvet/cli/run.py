"""`corvet run`"""

import sys
from pathlib import Path

import click

from corvet.cli.status import show_status


@click.command("run")
@click.pass_obj
def command(folder: Path) -> None:
    """Run whatever is out of date, as a Prefect flow.

    Exits 0 when a model is registered or the study is waiting for reviews.
    """
    from corvet.flows.launch import launch
    from corvet.status.state import status
    from corvet.study.folder import Study

    study = Study(folder)
    click.echo("Starting Prefect.", err=True)
    worked = launch(study)
    click.echo("" if worked else "Nothing to do.")
    # File names can identify patients, and a scheduled run's output is a log.
    show_status(status(study), most=10 if sys.stdout.isatty() else 0)
