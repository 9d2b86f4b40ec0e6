"""`corvet predict`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from corvet.cli.options import paths_argument

if TYPE_CHECKING:
    from corvet.measure.batch import Measured
    from corvet.measure.measurer import Measurer
    from corvet.measure.model import Model
    from corvet.measure.prediction import Prediction


@click.command("predict")
@paths_argument
@click.option(
    "--model",
    "reference",
    metavar="REF",
    default="champion",
    show_default=True,
    help="champion, candidate, prelabel, a version number or a model folder.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON an image.")
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write overlays, masks and predictions.csv here.",
)
@click.option(
    "--scorer",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the CSV that DogHeart's scorer reads, with a guess for each refused image.",
)
@click.option(
    "--ignore-tag",
    "ignore_tags",
    multiple=True,
    type=click.Choice(["modality", "species", "view", "body_part"]),
    help="Measure a DICOM file whatever this tag says. Repeats.",
)
@click.pass_obj
def command(
    folder: Path,
    paths: tuple[Path, ...],
    reference: str,
    as_json: bool,
    out: Path | None,
    scorer: Path | None,
    ignore_tags: tuple[str, ...],
) -> None:
    """Measure radiographs, or folders of them.

    An image that the model is unsure of gets a flag and no number. Exits 1, after measuring the
    rest, if a file cannot be read.
    """
    from corvet.measure.batch import find_images, measure_file
    from corvet.measure.model import Model
    from corvet.parallel import WORKERS, in_parallel
    from corvet.registry.resolve import resolve

    source, files = resolve(reference, folder), find_images(paths)
    model = Model(source, threads=max(1, WORKERS // len(files)))
    saved = entry = None
    if scorer:
        from corvet.reports.scorer import ScorerTable

        entry = ScorerTable(scorer, files, model.protocol)
    if out:
        from corvet.reports.predictions import PredictionFolder

        saved = PredictionFolder(out, files, model.protocol)

    def work(file: Path) -> "Measured":
        measured = measure_file(model, file, ignore_tags=ignore_tags)
        if saved:
            saved.draw(measured)
        return measured

    tables, unreadable = [table for table in (saved, entry) if table], []
    for measured in in_parallel(work, files):
        click.echo(_as_json(measured) if as_json else _as_text(measured, model))
        for table in tables:
            table.add_row(measured)
        if "unreadable" in measured.prediction.flags:
            unreadable.append(f"{measured.file}: {measured.reason}")
    for table in tables:
        table.save_table()
    if entry and entry.guessed:
        click.echo(f"{scorer} holds a guess for {entry.guessed} images with no number.", err=True)
    if unreadable:
        raise click.ClickException("\n".join(unreadable))


def _as_json(measured: "Measured") -> str:
    answer = measured.prediction.model_dump()
    return json.dumps({"file": str(measured.file), **answer, "reason": measured.reason})


def _as_text(measured: "Measured", model: "Model") -> str:
    prediction = measured.prediction
    parts = [
        _index_text(name, prediction, part)
        for part in model.parts
        for name in part.protocol.indices
        if name in prediction.indices
    ]
    if measured.reason:
        parts.append(f"{'regions ' * bool(parts)}not measured: {measured.reason}")
    return f"{measured.file}: {'; '.join(parts)}{' [synthetic]' * prediction.synthetic}"


def _index_text(name: str, prediction: "Prediction", part: "Measurer") -> str:
    protocol, past = part.protocol, prediction.cutoffs_reached.get(name, {})
    index = protocol.indices[name]
    text = f"{index.title} {protocol.text(prediction.indices[name], name)}"
    if interval := part.calibration.intervals.get(name):
        low, high = (protocol.text(end, name) for end in prediction.intervals[name])
        text += f" ({interval.level:.0%} interval {low} to {high})"
    elif not part.calibration.intervals:
        text += " (no interval: this model has not been validated)"
    if reached := [cutoff for cutoff in index.clinical_cutoffs if past.get(cutoff.name)]:
        highest = max(reached, key=lambda cutoff: cutoff.value)
        text += f", past the cutoff {highest.value:g} (for use {highest.name.replace('_', ' ')})"
    if fitted := part.calibration.cutoffs.get(name):
        endpoint, place = fitted[0].endpoint, "between the rule-out and rule-in cutoffs"
        if past[f"{endpoint}_rule_in"]:
            place = "above the rule-in cutoff"
        elif not past[f"{endpoint}_rule_out"]:
            place = "under the rule-out cutoff"
        text += f", {place} fitted to echo ({endpoint})"
    return text
