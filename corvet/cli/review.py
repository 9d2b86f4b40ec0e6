"""`corvet review`"""

import getpass
import sys
from contextlib import suppress
from pathlib import Path

import click

from corvet.cli.options import host_option, port_option, tls_option


@click.command("review")
@click.option(
    "--reader",
    "readers",
    metavar="NAME",
    multiple=True,
    help="Who reads; repeat for each. By default, your login name.",
)
@click.option(
    "--adjudicator",
    "judges",
    metavar="NAME",
    multiple=True,
    help="A reader who may also see and settle disputed reads.",
)
@host_option
@port_option(8765)
@tls_option
@click.option("--new-links", is_flag=True, help="Make every earlier link stop working.")
@click.pass_obj
def command(
    folder: Path,
    readers: tuple[str, ...],
    judges: tuple[str, ...],
    host: str,
    port: int,
    tls: tuple[Path, Path] | None,
    new_links: bool,
) -> None:
    """Open the app in which readers label images."""
    from corvet.labelling.app.access import admit
    from corvet.labelling.app.desk import Desk
    from corvet.labelling.app.serving import Server
    from corvet.util.listening import Listener

    desk = Desk(folder)
    if not desk.plan.cohort.radiographs:
        raise click.ClickException(
            "The study has no images yet. Use `corvet add`, then `corvet run`."
        )
    names = list(readers) if readers or judges else [getpass.getuser()]
    people = admit(desk.study, names, list(judges), renew=new_links)
    server = Server(desk, people, Listener(host, port, tls))
    for person, link in server.links.items():
        role = " (adjudicator)" if person.adjudicates else ""
        click.echo(f"{person.name}{role}: {link}")
    click.echo("Give each person their own link. `corvet run` takes their work in. Ctrl-C stops.")
    if len(people) == 1 and sys.stdout.isatty():
        server.open_browser(link)
    with suppress(KeyboardInterrupt):
        server.run()
