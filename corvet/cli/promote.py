"""`corvet promote`"""

from pathlib import Path

import click

from corvet.cli.options import approver_option, reason_option

CHECKS = ("audit", "test", "error", "bias", "coverage", "refusals", "subgroup", "champion")


@click.command("promote")
@click.argument("reference", metavar="[VERSION]", default="candidate")
@click.option(
    "--waive",
    multiple=True,
    metavar="CHECK",
    type=click.Choice([*CHECKS, *(f"regions_{name}" for name in CHECKS), "withdrawn", "current"]),
    help="Promote though this check fails. Repeats; needs --reason.",
)
@reason_option
@approver_option
@click.option("--dry-run", is_flag=True, help="Print the checks, and promote nothing.")
@click.pass_obj
def command(
    folder: Path, reference: str, waive: tuple[str, ...], reason: str, approver: str, dry_run: bool
) -> None:
    """Check the candidate, or a version, and make it the champion."""
    from corvet.registry.promotion import promote, review
    from corvet.status.state import why_outdated
    from corvet.study.folder import Study

    study = Study(folder)
    reviewed = review(study, reference.lower(), outdated=why_outdated(study))
    for check in reviewed.checks:
        outcome = "pass" if check.passed else "waived" if check.name in waive else "FAIL"
        click.echo(f"{outcome:<7}{check.name:<18}{check.detail}")
    if dry_run:
        raise SystemExit(bool(set(reviewed.failed) - set(waive)))
    promote(study, reviewed, waive=set(waive), reason=reason, approver=approver)
    mark = " (synthetic)" if reviewed.synthetic else ""
    click.echo(f"Version {reviewed.version.number} is the champion{mark}.")
    click.echo("`corvet predict` and `corvet serve` now measure with it.")
