"""`corvet backup`"""

from pathlib import Path

import click


@click.command("backup")
@click.argument("target", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.pass_obj
def command(folder: Path, target: Path) -> None:
    """Copy the whole study to a new folder. Readers can go on working."""
    from corvet.study.backup import back_up
    from corvet.study.folder import Study

    count = back_up(Study(folder), target)
    click.echo(f"Backed up {count} files to {target}. They name patients, so keep them private.")
