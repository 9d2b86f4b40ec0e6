"""`corvet promote`"""

import getpass
from pathlib import Path

import click

CHECKS = ("audit", "test", "error", "refusals")


@click.command("promote")
@click.argument("reference", metavar="[VERSION]", default="candidate")
@click.option(
    "--waive",
    multiple=True,
    type=click.Choice([*CHECKS, *(f"regions_{name}" for name in CHECKS), "current"]),
    help="Promote though this check fails. Repeats; needs --reason.",
)
@click.option("--reason", metavar="TEXT", default="", help="Why, for the record.")
@click.option("--by", "approver", metavar="NAME", help="Who approves. By default, your login.")
@click.pass_obj
def command(
    folder: Path, reference: str, waive: tuple[str, ...], reason: str, approver: str | None
) -> None:
    """Check the candidate, or a version, and make it the champion."""
    from corvet.registry.promote import promote, review
    from corvet.study.folder import Study

    study = Study(folder)
    found = review(study, reference.lower())
    for check in found.checks:
        outcome = "pass" if check.passed else "waived" if check.name in waive else "FAIL"
        click.echo(f"{outcome:<7}{check.name:<18}{check.detail}")
    promote(study, found, waive=set(waive), reason=reason, approver=approver or getpass.getuser())
    click.echo(f"Version {found.version.number} is the champion{' (synthetic)' * found.synthetic}.")
