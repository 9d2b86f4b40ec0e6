"""`corvet init`"""

import shlex
from pathlib import Path

import click


@click.command("init")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--protocol",
    metavar="NAME|FILE",
    default="vhs",
    show_default=True,
    help="What is measured: vhs, vlas, ceph, ctr or a protocol file.",
)
def command(folder: Path, protocol: str) -> None:
    """Make a study."""
    from corvet.study.create import create_study

    study = create_study(folder, protocol=protocol)
    corvet = f"corvet -C {shlex.quote(str(folder))}"
    click.echo(f"Made a {study.protocol.name} study in {study.root}. Next:")
    click.echo(f"  {corvet} add FOLDER_OF_RADIOGRAPHS\n  {corvet} run")
