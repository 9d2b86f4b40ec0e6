"""A dot drawn on a film must stay on its point through every transform."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from corvet.inference.zoom import Magnifier
from corvet.io.images import spaces
from corvet.io.images.film import Film
from corvet.io.protocols.load import load_protocol
from corvet.training.data import augment
from corvet.training.data.patches import Patches
from corvet.training.data.samples import Samples, shuffled
from corvet.training.data.template import mean_shape
from corvet.training.job import Example
from corvet.training.papers.train_regression import whole_film
from corvet.training.train_heatmap import ZOOM

POINTS = np.array([[330, 200], [420, 480], [260, 370], [500, 300], [240, 110], [560, 130]]) + 0.3
TEMPLATE = mean_shape([POINTS], 256)


def dotted(points, shape):
    rows, columns = np.indices(shape)
    dots = sum(np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 72) for x, y in points)
    return (255 * dots).round().astype(np.uint8)


def dot_near(view, point, reach=10):
    rows, columns = np.indices(view.shape)
    weights = view * (np.hypot(columns - point[0], rows - point[1]) < reach)
    weights = np.clip(weights - weights.max() / 2, 0, None)
    return np.array([np.average(axis, weights=weights) for axis in (columns, rows)])


@pytest.fixture(scope="module", params=[False, True], ids=["upright", "turned and mirrored"])
def example(request, tmp_path_factory):
    points, shape = (POINTS[:, ::-1], (800, 600)) if request.param else (POINTS, (600, 800))
    Image.fromarray(dotted(points, shape)).save(path := tmp_path_factory.mktemp("dots") / "a.png")
    return Example(path, points)


@pytest.fixture(autouse=True)
def _nothing_hides_a_dot(monkeypatch):
    monkeypatch.setattr(augment, "expose", lambda random, view: view.astype(np.float32))
    monkeypatch.setattr(augment, "blot", lambda random, grey: None)
    monkeypatch.setattr(augment, "cut_off", lambda random, grey, points: True)


def misses(samples):
    return [
        np.linalg.norm(dot_near(view[0], point) - point)
        for view, points, present, *_ in samples
        for point in points[present & spaces.inside(points, view[0].shape, margin=-12)]
    ]


def test_in_training_views(example):
    samples = Samples([example], TEMPLATE, size=256, bend=0.022, seed=0)
    errors = misses([samples.plain(example), *(samples[n] for n in range(40))])
    assert (len(errors) > 150, max(errors) < 0.3) == (True, True)


def test_in_patches(example):
    patches = Patches([example], TEMPLATE, ZOOM, marks=list(range(6)), bend=0.026, seed=0)
    errors = misses([*patches.plain(example), *(patches[n] for n in range(40))])
    assert (len(errors) >= 46, max(errors) < 0.5) == (True, True)


def test_in_the_papers_views(example):
    view, points, _ = whole_film(load_protocol("vhs"), 256, example)
    assert max(misses([(view, points, True)])) < 0.2


def test_from_a_patch_back_to_the_film(example):
    def network(patches):
        dots = [dot_near(patch[0], spaces.centre(patch[0].shape), 30) for patch in patches]
        return [np.array([dots]), np.ones((1, len(dots)))]

    film, near = Film(np.array(Image.open(example.image))), example.points + np.array([5, -3])
    moved = Magnifier(network, ZOOM).refine(film, near, spaces.align(near, TEMPLATE))
    assert near + (moved - near) / ZOOM.trust == pytest.approx(example.points, abs=0.2)


@settings(max_examples=20)
@given(st.integers(1, 50), st.integers(0, 5), st.integers(0, 9))
def test_an_epoch_shows_each_example_once(count, epoch, seed):
    shown = [shuffled(epoch * count + n, count, seed) for n in range(count)]
    assert sorted(shown) == list(range(count))
