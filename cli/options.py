"""Arguments and options that several commands take alike."""

from pathlib import Path

import click

paths_argument = click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
