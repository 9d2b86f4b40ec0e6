"""Models that start from the starter's weights, and count with its disc finder."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from corvet.domain.recipe import from_preset
from corvet.inference.card import DISCS_FILE
from corvet.inference.model import Model
from corvet.inference.starter import STARTER_FOLDER
from corvet.io.protocols.load import load_protocol
from corvet.synthetic.dog import draw_dog
from corvet.training.guides import stretched
from corvet.training.job import Job
from corvet.training.train import train
from support import ellipse, inside, job_in

NEW_DOGS = [draw_dog(seed) for seed in range(20, 24)]


def fine_tuned(folder, examples, preset, steps):
    settings = {"preset": preset, "from_starter": True, "epochs": 0, "min_steps": steps}
    recipe = from_preset(settings | {"device": "cpu"})
    train(
        Job(
            recipe=recipe,
            protocol=load_protocol("vhs").only(recipe.kind),
            examples=examples,
            starter=STARTER_FOLDER,
            synthetic=True,
            folder=folder / "model",
            checkpoints=folder / "checkpoints",
            fingerprint="same",
        )
    )
    return Model(folder / "model")


def on_the_bodies(points):
    """A reader's habit: the line runs through the vertebrae, and stops short of both discs."""
    along = (points[5] - points[4]) / 6
    up = np.array([along[1], -along[0]])
    return np.vstack([points[:4], points[4:] + 0.3 * up + np.outer([0.15, -0.15], along)])


def test_a_few_steps_give_a_model_that_counts_as_its_readers_do(examples, tmp_path):
    labels = [replace(example, points=on_the_bodies(example.points)) for example in examples]
    model = fine_tuned(tmp_path, labels, "heatmap", steps=4)
    assert (model.notice, len(model.parts[0].card.training.starter_films)) == ("", 83)
    for dog in NEW_DOGS:
        prediction, vertebra = model.measure(dog.pixels), np.ptp(dog.discs[:, 0]) / 6
        points, wanted = np.array(list(prediction.points.values())), on_the_bodies(dog.points)
        assert points[:2] == pytest.approx(wanted[:2], abs=0.4 * vertebra)
        assert points[4:] == pytest.approx(wanted[4:], abs=0.1 * vertebra)
        assert np.array(prediction.discs) == pytest.approx(dog.discs, abs=0.1 * vertebra)


def test_regions_alone_outline_the_counted_vertebra_where_heads_lie_right(outlined, tmp_path):
    mirrored = []
    for n, example in enumerate(outlined[:4]):
        image = Image.open(example.image).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        image.save(path := tmp_path / f"{n}.png")
        outlines = tuple(outline * [-1, 1] + [image.width - 1, 0] for outline in example.outlines)
        mirrored.append(replace(example, image=path, outlines=outlines))
    model = fine_tuned(tmp_path, mirrored, "masks", steps=12)
    for dog in NEW_DOGS:
        prediction = model.measure(np.ascontiguousarray(dog.pixels[:, ::-1]))
        assert ("ahvi3" in prediction.indices, len(prediction.discs)) == (True, 7)
        for name, mask in dog.masks.items():
            drawn = inside(np.array(prediction.regions[name]), mask.shape)[:, ::-1]
            assert 2 * (drawn & mask).sum() / (drawn.sum() + mask.sum()) > 0.85


def test_a_model_with_another_encoder_counts_too(examples, tmp_path):
    train(job := job_in(tmp_path, examples[:2], zoom=0, extra={"starter": STARTER_FOLDER}))
    assert Model(job.folder).parts[0].card.counting
    assert (job.folder / DISCS_FILE).read_bytes() == (STARTER_FOLDER / DISCS_FILE).read_bytes()


def test_a_guide_is_stretched_to_the_readers_span():
    axis, span = np.array([0.0, 9.0]), np.array([[10.0, 80.0], [70.0, 80.0]])
    fitted = stretched(ellipse([50, 100], [20, 40]), span, axis)
    assert fitted == pytest.approx(ellipse([40, 100], [30, 40]), abs=0.05)


def narrowed(points):
    """A reader's habit: the short axis stops a tenth short."""
    middle = points[2:4].mean(axis=0)
    return np.vstack([points[:2], middle + 0.9 * (points[2:4] - middle), points[4:]])


@pytest.mark.slow
def test_the_short_axis_comes_from_an_outline_and_still_follows_the_readers(examples, tmp_path):
    labels = [replace(example, points=narrowed(example.points)) for example in examples]
    model = fine_tuned(tmp_path, labels, "heatmap", steps=80)
    assert model.parts[0].card.guide_regions == ("heart",)
    shares = []
    for dog in NEW_DOGS:
        prediction = model.measure(dog.pixels)
        assert not prediction.regions
        width = np.subtract(prediction.points["short_caudal"], prediction.points["short_cranial"])
        shares.append(np.linalg.norm(width) / np.linalg.norm(dog.points[3] - dog.points[2]))
    assert np.mean(shares) == pytest.approx(0.9, abs=0.03)
