"""`corvet restore`"""

from pathlib import Path

import click


@click.command("restore")
@click.argument("backup", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("target", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def command(backup: Path, target: Path) -> None:
    """Check a backup, and make a study of it in a new folder."""
    from corvet.study.backup import restore

    click.echo(f"Restored the study to {restore(backup, target).root}.")
    click.echo("Withdraw again any patient who was withdrawn after this backup was made.")
