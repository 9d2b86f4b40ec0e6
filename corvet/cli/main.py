"""The `corvet` command."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from corvet import __version__
from corvet.errors import CorvetError

COMMANDS = """
    demo init add run status review agreement roc predict models promote rollback serve schedule ui
    export backup restore withdraw ablate stage
"""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CorvetError as error:
            raise click.ClickException(str(error)) from None
        except ModuleNotFoundError as error:
            if error.name == "ray":
                extra = "ray"
            elif ctx.invoked_subcommand in ("agreement", "roc") and error.name != "filelock":
                extra = "stats"
            else:
                extra = "study"
            raise click.ClickException(
                f"This needs {error.name}, which measuring does not. "
                f"Install Corvet again with its extra [{extra}]."
            ) from None
        except OSError as error:
            if error.filename is None:
                raise
            message = f"{error.filename}: {error.strerror}. Check the path."
            raise click.ClickException(message) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "folder",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The study to work on. Other paths stay relative to where you are.",
)
@click.version_option(__version__)
@click.pass_context
def main(context: click.Context, folder: Path) -> None:
    """From dog chest radiographs to an audited heart-size model.

    A research tool, not a diagnostic device.
    """
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # finding them reads every package
    context.obj = folder


for name in COMMANDS.split():
    main.add_command(import_module(f"corvet.cli.{name}").command)
