"""Build the starter from the public films and the labels beside this file.

python -m corvet.training.starter.build FILMS FOLDER
"""

import shutil
import tempfile
from pathlib import Path

import click

from corvet.domain.recipe import from_preset
from corvet.errors import CorvetError
from corvet.inference.card import CARD_FILE, Counting, ModelCard, Training
from corvet.io.images.decode import decode
from corvet.io.images.hashing import perceptual_hash
from corvet.io.protocols.load import load_protocol
from corvet.training.job import Job
from corvet.training.starter.examples import drawn_dogs, real_dogs
from corvet.training.starter.train_starter import train_starter
from corvet.util.files import digest
from corvet.util.source_hash import code_digest

STEPS = 1800
BATCH = 8
RECIPE = {"preset": "heatmap", "other_clinics": True, "size": 256, "epochs": 0, "zoom": 0.15}
DRAWN, REPEATS = 60, 7  # drawn dogs, and showings of each real one for one of theirs
NOTICE = (
    "Starter model: learnt from {films} model-labelled films of one hospital, "
    "and not validated on yours."
)


@click.command()
@click.argument("films", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--without", multiple=True, metavar="FILM", help="Leave out d001.jpg, say. Repeats.")
@click.option("--steps", type=click.IntRange(1), default=STEPS, show_default=True)
@click.option("--batch", type=click.IntRange(2), default=BATCH, show_default=True)
def build(films: Path, folder: Path, without: tuple[str, ...], steps: int, batch: int) -> None:
    """Train on the films in FILMS, and write the model to FOLDER. A stopped build goes on."""
    protocol = load_protocol("vlas")
    recipe = from_preset(RECIPE | {"min_steps": steps, "batch": batch})
    try:
        real = real_dogs(films, protocol, without=without)
    except CorvetError as error:
        raise click.ClickException(str(error)) from None
    hashes = [perceptual_hash(decode(example.image).pixels) for example in real]
    with tempfile.TemporaryDirectory() as scratch:
        job = Job(
            recipe=recipe,
            protocol=protocol,
            examples=real * REPEATS + drawn_dogs(Path(scratch), protocol, DRAWN),
            synthetic=False,
            folder=folder,
            checkpoints=folder / "checkpoints",
            fingerprint=digest(code_digest("corvet.training.starter.build"), repr(recipe), *hashes),
        )
        trained = train_starter(job, recipe)
    line, _ = protocol.along_the_spine(trained.template)
    ModelCard(
        protocol=protocol,
        synthetic=False,
        size=recipe.size,
        template=trained.template.round(3).tolist(),
        zoom=trained.zoom,
        small_regions=trained.small_regions,
        counting=Counting(line=line.round(3).tolist()),
        notice=NOTICE.format(films=len(real)),
        training=Training(recipe=recipe, images=[], unread=[], starter_films=hashes),
    ).save(folder / CARD_FILE)
    shutil.rmtree(job.checkpoints, ignore_errors=True)


if __name__ == "__main__":
    build()
