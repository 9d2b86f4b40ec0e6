"""`corvet add`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from corvet.cli.options import paths_argument

if TYPE_CHECKING:
    from corvet.domain.radiograph import Split


@click.command("add")
@paths_argument
@click.option("--reader", metavar="NAME", help="Who made the reads, where a file does not say.")
@click.option("--site", metavar="NAME", default="", help="The clinic, which keeps its ids apart.")
@click.option(
    "--split",
    type=click.Choice(["train", "val", "test", "external"], case_sensitive=False),
    help="Where these patients go, for good. By default DogHeart's folders decide, or a hash.",
)
@click.pass_obj
def command(
    folder: Path, paths: tuple[Path, ...], reader: str | None, site: str, split: Split | None
) -> None:
    """Copy images, annotations and tables into the inbox."""
    from corvet.domain.names import plain_name
    from corvet.ingest.inbox import add
    from corvet.study.folder import Study

    reader = plain_name(reader or "") or None
    added = add(Study(folder), list(paths), reader=reader, site=plain_name(site), split=split)
    counts = added.splits
    given = ", ".join(f"{count} as {name}" for name, count in counts.items() if name)
    files = "1 file" if counts.total() == 1 else f"{counts.total()} files"
    if given:
        files += f" ({given})"
    click.echo(f"Added {files}. `corvet run` takes them in.")
    added.raise_for_links()
