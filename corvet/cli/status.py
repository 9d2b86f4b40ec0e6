"""`corvet status`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from corvet.cli.figures import alike_together, figure, show_table
from corvet.cli.options import json_option
from corvet.util.memory import expect_many_objects

if TYPE_CHECKING:
    from corvet.status.catalogue import Row
    from corvet.status.state import Status


@click.command("status")
@click.option("--images", is_flag=True, help="List each image with its file, split and label.")
@json_option
@click.pass_obj
def command(folder: Path, images: bool, as_json: bool) -> None:
    """Say where the study stands and what to do next."""
    expect_many_objects()
    from corvet.status.state import status
    from corvet.study.folder import Study

    study = Study(folder)
    found, rows = status(study), []
    if images:
        from corvet.status.catalogue import catalogue

        rows = catalogue(study)
    if as_json:
        listed = {"catalogue": [row._asdict() for row in rows]} if images else {}
        click.echo(json.dumps(found.model_dump() | listed, indent=2))
        return
    if rows:
        _show_catalogue(rows, list(dict.fromkeys(name for row in rows for name in row.indices)))
    show_status(found)


def _show_catalogue(rows: list[Row], indices: list[str]) -> None:
    cells, sited = [], any(row.site for row in rows)
    disputed = any(row.reason for row in rows)
    for row in rows:
        values = [figure(row.indices.get(name), ".4f") for name in indices]
        values += [row.reason or ""] * disputed
        cells.append(
            (row.image, row.file or "", *[row.site or ""] * sited, row.split, row.label, *values)
        )
    header = ("Image", "File", *["Site"] * sited, "Split", "Label", *indices)
    show_table((*header, *["Disputed because"] * disputed), cells)


def show_status(found: Status, *, most: int | None = None) -> None:
    click.secho(f"State: {found.state.replace('_', ' ')}", bold=True)
    if found.images:
        splits = ", ".join(f"{count} {name}" for name, count in found.splits.items())
        kind = "synthetic images" if found.synthetic else "images"
        click.echo(
            f"{found.images} {kind} of {found.patients} patients ({splits}); "
            f"{found.labelled} labelled, {found.disputed} disputed, {found.rejected} rejected."
        )
    if found.linked_patients:
        click.echo(f"{found.linked_patients} patients are in two splits, and so not evaluated.")
    for title, remarks in (("Refused", found.refused), ("Note", found.notes)):
        lines = alike_together(remarks)
        for line in lines[:most]:
            click.echo(f"{title}: {line}")
        if most is not None and len(lines) > most:
            click.echo(f"{title}: {len(remarks)} in all, which `corvet status` lists.")
    for line in found.next:
        click.echo(line)
