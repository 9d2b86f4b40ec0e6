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
    current, rows = status(study), []
    if images:
        from corvet.status.catalogue import catalogue

        rows = catalogue(study)
    if as_json:
        listed = {"catalogue": [row._asdict() for row in rows]} if images else {}
        click.echo(json.dumps(current.model_dump() | listed, indent=2))
        return
    if rows:
        _show_catalogue(rows, list(dict.fromkeys(name for row in rows for name in row.indices)))
    show_status(current)


def _show_catalogue(rows: list[Row], indices: list[str]) -> None:
    """A column that is blank for every film is left out."""
    several = any(row.visit > 1 for row in rows) or len({r.patient for r in rows}) < len(rows)
    columns: dict[str, list[str | None]] = {
        "Image": [row.image for row in rows],
        "File": [row.file for row in rows],
        "Site": [row.site for row in rows],
        "Patient, visit": [f"{row.patient[:7]}, {row.visit}" if several else "" for row in rows],
        "View": [row.view for row in rows],
        "Echo": ["yes" if row.echo else "" for row in rows],
        "Split": [row.split for row in rows],
        "Label": [row.label for row in rows],
        **{name: [figure(row.indices.get(name), ".4f") for row in rows] for name in indices},
        "Disputed because": [row.reason for row in rows],
    }
    shown = {name: [cell or "" for cell in cells] for name, cells in columns.items() if any(cells)}
    show_table(list(shown), zip(*shown.values(), strict=True))


def show_status(current: Status, *, most: int | None = None) -> None:
    click.secho(f"State: {current.state.replace('_', ' ')}", bold=True)
    if current.images:
        splits = ", ".join(f"{count} {name}" for name, count in current.splits.items())
        kind = "synthetic images" if current.synthetic else "images"
        click.echo(
            f"{current.images} {kind} of {current.patients} patients ({splits}); "
            f"{current.labelled} labelled, {current.disputed} disputed, "
            f"{current.rejected} rejected."
        )
    if current.linked_patients:
        click.echo(f"{current.linked_patients} patients are in two splits, and so not evaluated.")
    for title, problems in (("Refused", current.refused), ("Note", current.notes)):
        lines = alike_together(problems)
        for line in lines[:most]:
            click.echo(f"{title}: {line}")
        if most is not None and len(lines) > most:
            click.echo(f"{title}: {len(problems)} in all, which `corvet status` lists.")
    for line in current.next:
        click.echo(line)
