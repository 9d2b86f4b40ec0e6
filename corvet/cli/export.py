"""`corvet export`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from corvet.labelling.export import What

FORMATS = ["labelme", "label-studio", "cvat", "coco", "mat", "csv"]


@click.command("export")
@click.argument("target", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--format", "form", required=True, type=click.Choice(FORMATS, case_sensitive=False))
@click.option(
    "--what",
    type=click.Choice(["reads", "labels", "prelabels"], case_sensitive=False),
    default="reads",
    show_default=True,
    help="Each reader's latest reads, the consensus, or the unread films with their pre-labels.",
)
@click.pass_obj
def command(folder: Path, target: Path, form: str, what: What) -> None:
    """Write annotations for another tool, with their films, named by id."""
    from corvet.labelling.export import export
    from corvet.study.folder import Study

    count = export(Study(folder), target, what=what, form=form)
    click.echo(f"Wrote {count} films and their {what} to {target}.")
