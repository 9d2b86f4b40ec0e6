import csv

import numpy as np
import pytest
from PIL import Image

from corvet.domain.read import Drawing, named
from corvet.inference.prediction import Prediction
from corvet.labelling.priority import reading_order
from corvet.status.guidance import newest_worksheet
from corvet.study.records import load_cohort
from support import points_with


@pytest.fixture
def two_kinds(bench, raw):
    """Six films that are bright on the left, and three that are bright on top."""
    raw.mkdir()
    for n in range(9):
        pixels = np.random.default_rng(n).integers(0, 50, (96, 128), np.uint8)
        pixels[np.s_[:, :64] if n < 6 else np.s_[:48]] += 150
        Image.fromarray(pixels).save(raw / f"{'left' if n < 6 else 'top'}{n}.png")
    return bench.add(raw, split="train").run("prelabel")


def test_the_worksheet_starts_with_one_film_of_each_kind(two_kinds):
    rows = list(csv.DictReader(newest_worksheet(two_kinds.study).read_text().splitlines()))
    assert ["left" in row["original"].split("/")[-1] for row in rows[:12:6]] == [True, False]
    assert len(rows) == 9 * 6


def test_a_doubted_film_comes_before_those_that_the_model_is_sure_of(two_kinds, raw):
    study, ids = two_kinds.study, {name: row.image for name, row in two_kinds.rows(raw).items()}
    points = named(points_with(10), study.protocol)
    labelled = {ids.pop(name): Drawing(points=points) for name in ("left0.png", "top6.png")}
    for doubted in ("left3.png", "top8.png"):
        proposals = {
            image: Prediction(points=points, confidence=0.4 if name == doubted else 0.98)
            for name, image in ids.items()
        }
        assert reading_order(study, list(proposals), labelled, proposals)[0] == ids[doubted]


def test_self_training_is_offered_more_only_when_the_unread_images_double(two_kinds):
    cohort = load_cohort(two_kinds.study)
    images = list(cohort.radiographs)
    offered = [cohort.training_set("points", [], unread=images[:n]).unread for n in (7, 8, 9)]
    assert offered == [[], images[:8], images[:8]]
