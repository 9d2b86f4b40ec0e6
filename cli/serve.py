"""`corvet serve`"""

import os
from contextlib import suppress
from pathlib import Path

import click

from corvet.cli.options import host_option, ignore_tag_option, port_option, tls_option


@click.command("serve")
@click.option("--model", "reference", metavar="REF", default="champion", show_default=True)
@host_option
@port_option(8766)
@tls_option
@click.option(
    "--max-mb", type=click.IntRange(1, 500), default=100, show_default=True, help="An upload."
)
@click.option(
    "--rate", type=click.IntRange(1), default=1200, show_default=True, help="A minute, a client."
)
@ignore_tag_option
@click.pass_obj
def command(
    folder: Path,
    reference: str,
    host: str,
    port: int,
    tls: tuple[Path, Path] | None,
    max_mb: int,
    rate: int,
    ignore_tags: tuple[str, ...],
) -> None:
    """Offer the champion over HTTP, with an upload page. It follows promotions.

    Beyond this machine it asks for a password: CORVET_PASSWORD, or one that it prints.
    """
    from corvet.listening import Listener
    from corvet.service.source import Source
    from corvet.service.web import USER, Rules, make_app

    source, listener = Source(reference, folder), Listener(host, port, tls)
    click.echo(f"Serving {reference} at {listener.address}")
    if not (password := os.environ.get("CORVET_PASSWORD")) and not listener.is_local:
        import secrets

        click.echo(f"User {USER}, password {(password := secrets.token_urlsafe(18))}")
    with suppress(KeyboardInterrupt):
        listener.run(make_app(source, Rules(max_mb * 1_000_000, rate, password, ignore_tags)))
