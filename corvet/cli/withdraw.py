"""`corvet withdraw`"""

import sys
from pathlib import Path

import click


@click.command("withdraw")
@click.argument("reference", metavar="PATIENT")
@click.option("--site", metavar="NAME", default="", help="Their clinic, where ids repeat.")
@click.option("--dry-run", is_flag=True, help="Say what would be removed, and remove nothing.")
@click.option("--yes", is_flag=True, help="Do not ask, as a terminal otherwise does.")
@click.pass_obj
def command(folder: Path, reference: str, site: str, dry_run: bool, yes: bool) -> None:
    """Remove a patient for good, and say what still holds them.

    PATIENT is their id or pseudonym, or the id or file name of one of their images.
    """
    from corvet.domain.names import plain_name
    from corvet.study.folder import Study
    from corvet.study.locks import exclusive
    from corvet.withdrawal import dvc_copies
    from corvet.withdrawal.models import models_holding
    from corvet.withdrawal.removal import plan, withdraw

    study = Study(folder)
    with exclusive(study, "run"), exclusive(study, "stage"):
        removal = plan(study, reference, plain_name(site))
        images = removal.gone.images
        objects = dvc_copies.hashes([study.image(image) for image in images])
        holders = list(models_holding(study, images.keys()))
        what = f"{len(images)} images with their reads and echo, and {len(removal.files)} raw files"
        if sys.stdin.isatty() and not (yes or dry_run):
            click.confirm(f"Remove {what}? This cannot be undone.", abort=True)
        if not dry_run:
            dvc_copies.drop_from_cache(study, objects)
            withdraw(study, removal)
    click.echo(f"{'Would remove' if dry_run else 'Removed'} {what}: {', '.join(images)}.")
    for name in removal.maybe:
        click.echo(f"{name} may be theirs too, and is kept. If it is, withdraw or delete it.")
    for holder in holders or ["No model has learnt from them or been scored on them."]:
        click.echo(holder)
    for name, count in dvc_copies.on_remotes(study, objects).items():
        held = "could not be asked, and may hold" if count is None else f"holds {count} of"
        click.echo(f"The remote {name} {held} their images.")
    for name in removal.mixed:
        click.echo(f"{study.inbox / name} holds others too. Take this patient out, or delete it.")
    click.echo(
        "Use `corvet run` and commit. Earlier versions of the reads and reports stay in DVC's "
        "cache and remotes until `dvc gc --workspace --cloud`, and in any other copy of the study."
    )
