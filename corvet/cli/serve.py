"""`corvet serve`"""

import os
from contextlib import suppress
from pathlib import Path

import click

from corvet.cli.options import host_option, ignore_tag_option, model_option, port_option, tls_option


@click.command("serve")
@model_option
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
    reference: str | None,
    host: str,
    port: int,
    tls: tuple[Path, Path] | None,
    max_mb: int,
    rate: int,
    ignore_tags: tuple[str, ...],
) -> None:
    """Offer a model over HTTP, with an upload page. The champion follows promotions.

    Beyond this machine it asks for a password: CORVET_PASSWORD, or one that it prints.
    """
    from corvet.registry.resolve import usual_model
    from corvet.service.source import Source
    from corvet.service.web import USER, Rules, make_app
    from corvet.util.listening import Listener

    reference = reference or usual_model(folder)
    source = Source(reference, folder)
    listener = Listener(host, port, tls)
    click.echo(f"Serving {reference} at {listener.address}")
    if notice := source.current().model.notice:
        click.echo(notice)
    if not (password := os.environ.get("CORVET_PASSWORD")) and not listener.is_local:
        import secrets

        password = secrets.token_urlsafe(18)
        click.echo(f"User {USER}, password {password}")
    with suppress(KeyboardInterrupt):
        listener.run(make_app(source, Rules(max_mb * 1_000_000, rate, password, ignore_tags)))
