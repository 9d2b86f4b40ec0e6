"""`corvet agreement`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from corvet.cli.figures import UNDEFINED, alike_together, figure, interval, show_table
from corvet.cli.options import file_option, json_option
from corvet.errors import Problem
from corvet.util.memory import expect_many_objects

if TYPE_CHECKING:
    from corvet.audit.agreement import Audit, Audits
    from corvet.stats.agreement import Agreement, Pair

Problems = dict[str, list[Problem]]

PAIR_COLUMNS = ("Readers", "Images", "ICC(A,1)", "Bias", "95% limits")


@click.command("agreement")
@click.argument(
    "paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, path_type=Path)
)
@click.option(
    "--protocol",
    metavar="NAME|FILE",
    help="The protocol of the files. By default, the built-in one that they fit.",
)
@click.option(
    "--column",
    "columns",
    metavar="COL",
    multiple=True,
    help="A table's column of ratings: a reader's, or beside `reader`, an index. Repeats.",
)
@file_option("--html", "page", text="Also write the whole audit as one page.")
@click.option(
    "--images",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where the films of loose files are, for the page's overlays.",
)
@json_option
@click.pass_obj
def command(
    folder: Path,
    paths: tuple[Path, ...],
    protocol: str | None,
    columns: tuple[str, ...],
    page: Path | None,
    images: Path | None,
    as_json: bool,
) -> None:
    """Audit how well readers agree, in the study or in loose files.

    A PATH is a table of ratings (image, reader, vhs), a file of annotations in any format that
    `add` takes, or a folder of these or of masks. Files that name no reader take the name of their
    PATH, so give one folder a reader.
    """
    if (protocol or images or columns) and not paths:
        raise click.UsageError(
            "A study has its own protocol and images. Give a PATH, or drop the option."
        )
    if page and page.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError(f"--html would write over {page}. Name a file that ends in .html.")
    expect_many_objects()
    if paths:
        audits, remarks = _audit_files(paths, protocol, columns, page, images)
    else:
        audits, remarks = _audit_study(folder, page)
    indices: dict[str, Agreement] = {}
    for audit in audits.kinds.values():
        indices |= audit.indices
    if as_json:
        results = {name: result.model_dump(mode="json") for name, result in indices.items()}
        listed = {key: list(map(asdict, problems)) for key, problems in remarks.items()}
        content = {"indices": results, **audits.model_dump(mode="json"), **listed}
        click.echo(json.dumps(content, indent=2, allow_nan=False))
        return
    if not indices:
        click.echo("There are no reads to audit yet.")
    for audit in audits.kinds.values():
        _show_audit(audit)
    for key, label in (("refused", "Refused"), ("notes", "Note")):
        for line in alike_together(remarks[key]):
            click.echo(f"{label}: {line}")
    click.echo(f"The whole audit is in {page}." if page else "--html FILE writes the whole audit.")


def _audit_study(folder: Path, page: Path | None) -> tuple[Audits, Problems]:
    from corvet.audit.of_study import study_audit
    from corvet.status.state import status
    from corvet.study.folder import Study

    study = Study(folder)
    audits = study_audit(study)
    current = status(study)
    notes = []
    if current.synthetic:
        notes.append(Problem(str(study.root), "these figures are synthetic"))
    if current.state in ("stale", "running", "failed"):
        reason = "these figures cover the reads that the last run took in. " + current.next[0]
        notes.append(Problem(str(study.root), reason))
    if page:
        from corvet.reports.study_audit import write_study_page

        write_study_page(study, audits, page)
    return audits, {"refused": current.refused, "notes": notes}


def _audit_files(
    paths: tuple[Path, ...],
    protocol: str | None,
    columns: tuple[str, ...],
    page: Path | None,
    images: Path | None,
) -> tuple[Audits, Problems]:
    from corvet.audit.agreement import Audits, examine
    from corvet.audit.loose_files import films_named
    from corvet.audit.loose_ratings import load_ratings
    from corvet.io.protocols.load import load_protocol

    loose = load_ratings(
        paths, None if protocol is None else load_protocol(protocol), columns=columns
    )
    kinds = {
        kind: examine(readings, loose.protocol_of(kind)) for kind, readings in loose.kinds.items()
    }
    if page:
        from corvet.reports.audit import Audited, write_page

        parts = [
            Audited(kinds[kind], loose.protocol_of(kind), readings)
            for kind, readings in loose.kinds.items()
        ]
        worst = [disagreement.image for audit in kinds.values() for disagreement in audit.worst]
        films = films_named(worst, images) if images else {}
        remarks = [f"From {', '.join(path.name for path in paths)}."]
        remarks += [
            f"{Path(problem.file).name}: {problem.reason}."
            for problem in loose.refusals + loose.notes
        ]
        write_page(page, parts, films, synthetic=False, remarks=remarks)
    return Audits(kinds=kinds), {"refused": loose.refusals, "notes": loose.notes}


def _show_audit(audit: Audit) -> None:
    for name, result in audit.indices.items():
        _show(name, result)
    if audit.within:
        show_table(PAIR_COLUMNS, map(_pair_row, audit.within))
    if audit.overlaps:
        rows = [
            (pair.region, f"{pair.a} and {pair.b}", pair.n, figure(pair.dice), figure(pair.lowest))
            for pair in audit.overlaps
        ]
        show_table(("Region", "Readers", "Images", "Mean Dice", "Lowest"), rows)
    for finding in audit.findings:
        click.secho(f"Finding: {finding.text}", bold=True)


def _show(name: str, result: Agreement) -> None:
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
    if pooled := result.pooled:
        value = f"{figure(pooled.icc.icc)} ({interval(pooled.icc.low, pooled.icc.high)})"
        click.echo(f"{name}: ICC(1,1) on all {pooled.n} images with two or more reads is {value}.")
    if result.pairs:
        show_table(PAIR_COLUMNS, map(_pair_row, result.pairs))
    if result.uncompared:
        click.echo(f"Sharing no image with another reader: {', '.join(result.uncompared)}")


def _pair_row(pair: Pair) -> tuple[object, ...]:
    icc = figure(pair.icc.icc) if pair.icc else UNDEFINED
    limits = pair.bland_altman
    names = f"{pair.b} minus {pair.a}"
    return names, pair.n, icc, figure(limits.bias), interval(limits.low, limits.high)
