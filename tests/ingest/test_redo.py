"""A fix to decoding or blanking reaches the films that a study already holds."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from corvet.domain.cases import TrainingSet
from corvet.ingest import films, redo
from corvet.io.images import sorting, storage
from corvet.io.images.decode import decode
from corvet.synthetic.dog import draw_dog
from support import film, mat, set_params


def release(monkeypatch, fix):
    """A later Corvet, whose decoder changes the pixels."""
    version = storage.STORAGE_VERSION + 1
    for module in (films, redo, storage):
        monkeypatch.setattr(module, "STORAGE_VERSION", version)

    def fixed(path, **options):
        decoded = decode(path, **options)
        return replace(decoded, pixels=fix(decoded.pixels))

    monkeypatch.setattr(sorting, "decode", fixed)


def stored(cli):
    return {name: decode(cli.study.image(i)).pixels for name, i in cli.films("image").items()}


def test_a_film_is_redone_from_the_inbox_or_its_origin_and_the_others_are_listed(
    cli, raw, monkeypatch
):
    for n, name in enumerate(["at_origin", "changed", "gone", "in_inbox"]):
        film(raw / f"{name}.png", n)
        mat(raw / f"{name}.mat", 9 + n / 2)
    set_params(cli.root, gate={"min_labels": 2})
    later = "agreement", "gate", "split"
    before, pixels = cli.add(raw, "--split", "train").run(*later).films(), stored(cli)
    for path in cli.study.inbox.rglob("*.png"):
        if path.stem != "in_inbox":
            path.unlink()
    spare = shutil.move(raw / "gone.png", raw.parent / "gone.png")
    (raw / "in_inbox.png").unlink()
    film(raw / "changed.png", 99)
    release(monkeypatch, np.invert)
    assert cli.run(*later).films() == before
    inverted = {name for name, now in stored(cli).items() if (now == ~pixels[name]).all()}
    assert inverted == {"at_origin.png", "in_inbox.png"}
    assert cli.problems("notes").keys() == {"changed.png", "gone.png"}
    assert len(TrainingSet.load(cli.study.training["points"]).redone) == 2  # so it trains again
    # The file itself, and a redone picture in another format, are still the same films.
    Image.open(raw / "at_origin.png").save(raw / "copy.bmp")
    assert cli.add(spare, raw / "copy.bmp").run().films() == before
    assert (stored(cli)["gone.png"] == ~pixels["gone.png"]).all()
    assert cli.problems("notes").keys() == {"changed.png"}


@pytest.mark.parametrize("fix", [np.fliplr, np.rot90])
def test_a_film_is_not_moved_under_its_reads(cli, raw, monkeypatch, fix):
    film(raw / "read.png", 0)
    film(raw / "unread.png", 1)
    pixels = stored(cli.add(mat(raw / "read.mat", 9).parent).run())
    release(monkeypatch, fix)
    now = stored(cli.run())
    assert np.array_equal(now["read.png"], pixels["read.png"])
    assert np.array_equal(now["unread.png"], fix(pixels["unread.png"]))
    assert "reads would not fit" in cli.problems("notes")["read.png"]


def test_turning_blanking_on_reaches_earlier_films(cli, raw):
    picture = Image.fromarray(draw_dog(0).pixels)
    writing = ImageDraw.Draw(picture)
    writing.rectangle((0, 0, 330, 50), fill=0)
    writing.text((10, 10), "SMITH, REX 48213", fill=255, font=ImageFont.load_default(28))
    raw.mkdir()
    picture.save(raw / "rex.png")
    before = cli.add(raw).run().films()
    assert stored(cli)["rex.png"][:50, :330].max() == 255
    set_params(cli.root, ingest={"blank_text": True})
    assert (cli.run().films(), cli.problems("notes")) == (before, {})
    assert stored(cli)["rex.png"][10:42, 10:260].max() < 128
