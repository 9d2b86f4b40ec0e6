"""`corvet predict`"""

import json
from dataclasses import replace
from pathlib import Path

import click

from corvet.cli.options import (
    file_option,
    ignore_tag_option,
    model_option,
    out_option,
    paths_argument,
)


@click.command("predict")
@paths_argument
@model_option
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON an image.")
@out_option("Write pages, overlays, masks and predictions.csv here.")
@file_option(
    "--scorer",
    text="Write the CSV that DogHeart's scorer reads, with a guess for each refused image.",
)
@click.option("--breed", metavar="NAME", default="", help="For its reference, on --out's pages.")
@ignore_tag_option
@click.pass_obj
def command(
    folder: Path,
    paths: tuple[Path, ...],
    reference: str | None,
    as_json: bool,
    out: Path | None,
    scorer: Path | None,
    breed: str,
    ignore_tags: tuple[str, ...],
) -> None:
    """Measure radiographs, or folders of them.

    An image that the model is unsure of gets a flag and no number. Exits 1, after measuring the
    rest, if a file cannot be read.
    """
    from corvet.inference.batch import Measured, find_images, measure_file
    from corvet.inference.model import Model
    from corvet.inference.wording import statements
    from corvet.registry.resolve import resolve, usual_model
    from corvet.util.cluster import anywhere
    from corvet.util.files import folder_digest
    from corvet.util.parallel import WORKERS

    reference = reference or usual_model(folder)
    source = resolve(reference, folder)
    files = find_images(paths)
    model = Model(source, threads=max(1, WORKERS // len(files)))
    saved = scores = None
    if scorer:
        from corvet.reports.scorer import ScorerTable

        scores = ScorerTable(scorer, files, model.protocol)
    if out:
        from corvet.reports.predictions import PredictionFolder

        saved = PredictionFolder(out, files, model, f"{reference} ({folder_digest(source)[:8]})")

    def work(file: Path) -> Measured:
        measured = measure_file(model, file, ignore_tags=ignore_tags, breed=breed)
        if saved:
            saved.draw(measured)
        return replace(measured, pixels=None)  # a worker need not send the pixels back

    tables = [table for table in (saved, scores) if table]
    unreadable = []
    for measured in anywhere(work, files):
        line = "; ".join(statements(measured, model))
        if measured.prediction.synthetic:
            line += " [synthetic]"
        if model.notice:
            line += f" [{model.notice}]"
        answer = {"file": str(measured.file)} | measured.answer()
        click.echo(json.dumps(answer) if as_json else f"{measured.file}: {line}")
        for table in tables:
            table.add_row(measured)
        if "unreadable" in measured.prediction.flags:
            unreadable.append(f"{measured.file}: {measured.reason}")
    for table in tables:
        table.save_table()
    if out:
        click.echo(f"Look at each film's page in {out / 'pages'}.", err=True)
        click.echo(
            "The results name patients, so only you can open them, and git ignores them.", err=True
        )
    if scores and scores.guessed:
        click.echo(f"{scorer} holds a guess for {scores.guessed} images with no number.", err=True)
    if unreadable:
        raise click.ClickException("\n".join(unreadable))
