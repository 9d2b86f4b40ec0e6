"""`corvet withdraw`"""

import sys
from pathlib import Path

import click


@click.command("withdraw")
@click.argument("reference", metavar="[PATIENT]", required=False)
@click.option("--site", metavar="NAME", default="", help="Their clinic, where ids repeat.")
@click.option(
    "--models",
    is_flag=True,
    help="Delete the models that learnt from any withdrawn patient, even the champion.",
)
@click.option("--dry-run", is_flag=True, help="Say what would be removed, and remove nothing.")
@click.option("--yes", is_flag=True, help="Do not ask, as a terminal otherwise does.")
@click.pass_obj
def command(
    folder: Path, reference: str | None, site: str, models: bool, dry_run: bool, yes: bool
) -> None:
    """Remove a patient for good, and say what still holds them.

    PATIENT is their id or pseudonym, or the id or file name of one of their images.
    """
    from corvet.domain.names import plain_name
    from corvet.stages.runner import run_stage
    from corvet.study.folder import Study
    from corvet.study.locks import exclusive
    from corvet.withdrawal.procedure import Withdrawal
    from corvet.withdrawal.search import find_patient

    if not (reference or models):
        raise click.UsageError("Name a patient, or give --models.")
    study = Study(folder)
    with exclusive(study, "run"):
        # A film, a row or a save that is still in the inbox may be theirs.
        for name in ("prepare", "ingest", "import_reviews") if reference else ():
            run_stage(study, name)
        with exclusive(study, "stage"):
            removal = find_patient(study, reference, plain_name(site)) if reference else None
            withdrawal = Withdrawal(study, removal, models=models)
            click.echo("This would remove:" if dry_run else "Removing:")
            for line in withdrawal.going():
                click.echo(f"  {line}")
            left_behind = withdrawal.left_behind()
            if not dry_run:
                if sys.stdin.isatty() and not yes:
                    click.confirm("This cannot be undone. Go on?", abort=True)
                withdrawal.carry_out()
    for line in left_behind:
        click.echo(line)
    if not dry_run:
        click.echo("Use `corvet run` and commit. Clear any backups, exports and other copies too.")
