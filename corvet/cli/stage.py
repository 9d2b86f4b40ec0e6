"""`corvet stage`"""

from pathlib import Path

import click


@click.command("stage", hidden=True)
@click.argument("name")
@click.pass_obj
def command(folder: Path, name: str) -> None:
    """Run one stage. dvc.yaml calls this; people use `corvet run` or `dvc repro`."""
    from corvet.stages.runner import run_stage
    from corvet.study.folder import Study

    try:
        run_stage(Study(folder), name)
    except KeyboardInterrupt:
        raise SystemExit(130) from None  # as shells do, so that a caller can tell it from a fault
