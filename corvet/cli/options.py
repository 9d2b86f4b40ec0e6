"""Arguments and options that several commands take alike."""

import getpass
from collections.abc import Callable
from pathlib import Path

import click

type Decorator = Callable[[Callable[..., None]], Callable[..., None]]

paths_argument = click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
model_option = click.option(
    "--model",
    "reference",
    metavar="REF",
    help="starter, champion, candidate, prelabel, a version number or a model folder. "
    "By default the champion in a study, and the starter elsewhere.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
reason_option = click.option("--reason", metavar="TEXT", default="", help="Why, for the record.")
approver_option = click.option(
    "--by",
    "approver",
    metavar="NAME",
    default=getpass.getuser,
    help="Who decides. By default, you.",
)
host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any other needs --tls."
)
tls_option = click.option(
    "--tls",
    metavar="CERT KEY",
    nargs=2,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Serve HTTPS with this certificate and key.",
)
ignore_tag_option = click.option(
    "--ignore-tag",
    "ignore_tags",
    multiple=True,
    type=click.Choice(["modality", "species", "view", "body_part"]),
    help="Measure a DICOM file whatever this tag says. Repeats.",
)


def port_option(default: int, name: str = "--port") -> Decorator:
    kind = click.IntRange(0, 65535)
    return click.option(name, type=kind, default=default, show_default=True, help="0 takes any.")


def out_option(text: str) -> Decorator:
    kind = click.Path(file_okay=False, path_type=Path)
    return click.option("--out", metavar="DIR", type=kind, help=text)


def file_option(*names: str, text: str) -> Decorator:
    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option(*names, metavar="FILE", type=kind, help=text)
