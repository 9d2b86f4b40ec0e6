"""`corvet agreement`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from corvet.cli.figures import UNDEFINED, figure, interval, show_table
from corvet.cli.options import json_option

if TYPE_CHECKING:
    from corvet.errors import Remark
    from corvet.labels.overlaps import Overlap
    from corvet.stats.agreement import Agreement, Pair

    Remarks = dict[str, list[Remark]]
    Audited = tuple[dict[str, Agreement], list[Overlap], Remarks]


@click.command("agreement")
@click.argument(
    "paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, path_type=Path)
)
@click.option(
    "--protocol",
    metavar="NAME|FILE",
    help="The protocol of the files. By default, the built-in one that they fit.",
)
@json_option
@click.pass_obj
def command(folder: Path, paths: tuple[Path, ...], protocol: str | None, as_json: bool) -> None:
    """Audit how well readers agree, in the study or in loose files.

    A PATH is a table of ratings (image, reader, vhs), a table of points (image, reader, landmark,
    x, y), a .mat file, or a folder of these, of masks or of labelme files. Files that name no
    reader take the name of their PATH, so give one folder a reader.
    """
    if protocol is not None and not paths:
        raise click.UsageError("A study has its own protocol. Give a PATH, or drop --protocol.")
    indices, overlaps, remarks = _audit_files(paths, protocol) if paths else _audit_study(folder)
    if as_json:
        click.echo(_as_json(indices, overlaps, remarks))
        return
    if not indices:
        click.echo("There are no reads to audit yet.")
    for name, result in indices.items():
        _show(name, result)
    if overlaps:
        rows = [
            (o.region, f"{o.a} and {o.b}", o.n, figure(o.dice), figure(o.lowest)) for o in overlaps
        ]
        show_table(("Region", "Readers", "Images", "Mean Dice", "Lowest"), rows)
    for key, label in (("refused", "Refused"), ("notes", "Note")):
        for remark in remarks[key]:
            click.echo(f"{label}: {remark.file}: {remark.reason}")


def _audit_study(folder: Path) -> "Audited":
    from corvet.errors import Remark
    from corvet.study.audit import study_audit
    from corvet.study.folder import Study
    from corvet.study.status import status

    study = Study(folder)
    audits, found = study_audit(study).kinds.values(), status(study)
    notes = [Remark(str(study.root), "these figures are synthetic")] * found.synthetic
    if found.state in ("stale", "running", "failed"):
        reason = "these figures cover the reads that the last run took in. " + found.next[0]
        notes.append(Remark(str(study.root), reason))
    refused = [Remark(one.file, one.reason) for one in found.refused]
    indices = {name: one for a in audits if a.last_read for name, one in a.indices.items()}
    overlaps = [overlap for audit in audits for overlap in audit.overlaps]
    return indices, overlaps, {"refused": refused, "notes": notes}


def _audit_files(paths: tuple[Path, ...], protocol: str | None) -> "Audited":
    from corvet.labels.ratings import load_ratings
    from corvet.protocol.load import load_protocol
    from corvet.stats.agreement import agreement

    loose = load_ratings(paths, None if protocol is None else load_protocol(protocol))
    indices = {name: agreement(ratings) for name, ratings in loose.indices.items()}
    return indices, loose.overlaps, {"refused": loose.refusals, "notes": loose.notes}


def _as_json(indices: dict[str, "Agreement"], overlaps: list["Overlap"], remarks: "Remarks") -> str:
    results = {name: result.model_dump(mode="json") for name, result in indices.items()}
    listed = {key: [remark._asdict() for remark in found] for key, found in remarks.items()}
    listed["overlaps"] = [overlap.model_dump() for overlap in overlaps]
    return json.dumps({"indices": results, **listed}, indent=2, allow_nan=False)


def _show(name: str, result: "Agreement") -> None:
    if result.icc:
        click.echo(f"{name}: {result.n} images, read by {', '.join(result.readers)}")
        show_table(
            ("Form", "ICC", "95% interval", "Grade (Koo & Li)"),
            (
                (form, figure(icc.icc), interval(icc.low, icc.high), icc.grade)
                for form, icc in result.icc.items()
            ),
        )
        click.echo("Judge by ICC(A,1): the absolute agreement of single readers.")
    if result.message:
        click.echo(f"{name}: {result.message}")
    if result.pairs:
        header = ("Readers", "Images", "ICC(A,1)", "Bias", "95% limits")
        show_table(header, map(_pair_row, result.pairs))
    if result.uncompared:
        click.echo(f"Sharing no image with another reader: {', '.join(result.uncompared)}")


def _pair_row(pair: "Pair") -> tuple[object, ...]:
    icc, limits = figure(pair.icc.icc) if pair.icc else UNDEFINED, pair.bland_altman
    names = f"{pair.b} minus {pair.a}"
    return names, pair.n, icc, figure(limits.bias), interval(limits.low, limits.high)
