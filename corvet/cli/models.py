"""`corvet models`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from corvet.cli.figures import figure, interval, show_table
from corvet.cli.options import json_option, out_option

if TYPE_CHECKING:
    from corvet.registry.records import Version
    from corvet.study.folder import Study

LISTED = ("audit", "test_mae", "approved_by", "waived_checks", "rolled_back_by")


@click.command("models")
@click.argument("references", metavar="[VERSION [VERSION]]", nargs=-1)
@out_option("Copy one version here: its model folder, model card and data sheet.")
@json_option
@click.pass_obj
def command(folder: Path, references: tuple[str, ...], out: Path | None, as_json: bool) -> None:
    """List the registered versions, show one, or compare two.

    A VERSION is a number, champion or candidate.
    """
    from corvet.registry.versions import all_versions, require_version
    from corvet.study.folder import Study

    if len(references) > 2 or (out and len(references) != 1):
        raise click.UsageError("Name two versions to compare them, or one to use --out.")
    study = Study(folder)
    versions = [require_version(study, name.lower()) for name in references] or all_versions(study)
    if out:
        from corvet.registry.documents import copy_out

        copy_out(study, versions[0], out)
    if out and not as_json:
        click.echo(f"Copied version {versions[0].number} to {out}, for `corvet predict --model`.")
    elif references:
        _show(study, versions, as_json=as_json)
    elif as_json:
        click.echo(json.dumps({"versions": [v._asdict() for v in versions]}, indent=2))
    elif versions:
        rows = [(v.number, _title(v), *(v.tags.get(key, "") for key in LISTED)) for v in versions]
        show_table(
            ("Version", "", "Audit", "Test error", "Approved", "Waived", "Rolled back"), rows
        )
    else:
        click.echo("No model is registered yet. See `corvet status`.")


def _title(version: Version) -> str:
    marks = ["synthetic"] if version.tags["synthetic"] == "true" else []
    return " ".join([*version.aliases, *marks])


def _show(study: Study, versions: list[Version], *, as_json: bool) -> None:
    from corvet.evaluation.contest import contests
    from corvet.evaluation.results import release_metrics
    from corvet.registry.versions import version_folder

    folders = [version_folder(study, version) for version in versions]
    metrics = list(map(release_metrics, folders))
    paired = list(contests(study, *folders).values()) if folders[1:] else []
    if as_json:
        listed = [v._asdict() | {"metrics": m} for v, m in zip(versions, metrics, strict=True)]
        content = {"versions": listed, "paired": [contest.model_dump() for contest in paired]}
        click.echo(json.dumps(content, indent=2))
        return
    tags = {key for version in versions for key in version.tags}
    shown = sorted(key for key in tags if not key.startswith(("mlf", "dec")))
    names = dict.fromkeys(
        name for table in metrics for name in table if "test_" in name and "benchmark" not in name
    )
    rows = [[key, *(version.tags.get(key, "") for version in versions)] for key in shown]
    rows += [[name, *(figure(table.get(name), ".4g") for table in metrics)] for name in names]
    show_table(["", *(f"Version {v.number} {_title(v)}" for v in versions)], rows)
    for contest in paired:
        if contest.errors and contest.difference:
            click.echo(
                f"{contest.index}, on the {contest.patients} test patients that neither learnt "
                f"from: off by {' and '.join(map(figure, contest.errors))}. The first minus the "
                f"second is {interval(*contest.difference)} (90%, paired bootstrap)."
            )
        else:
            click.echo(f"{contest.index}: no labelled test patient is new to both.")
