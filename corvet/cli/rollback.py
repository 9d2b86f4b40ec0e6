"""`corvet rollback`"""

from pathlib import Path

import click

from corvet.cli.options import approver_option, reason_option


@click.command("rollback")
@click.argument("reference", metavar="[VERSION]", required=False)
@reason_option
@approver_option
@click.pass_obj
def command(folder: Path, reference: str | None, reason: str, approver: str) -> None:
    """Give the title back to the version that the champion replaced, or to any former one."""
    from corvet.registry.promotion import rollback
    from corvet.study.folder import Study

    version = rollback(Study(folder), reference, reason=reason, approver=approver)
    click.echo(f"Version {version.number} is the champion again.")
