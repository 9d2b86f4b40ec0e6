import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from corvet.domain.recipe import from_preset
from corvet.inference.model import Model
from corvet.io.images import spaces
from corvet.io.protocols.load import load_protocol
from corvet.training.export import Answering
from corvet.training.papers import geometry
from corvet.training.papers.ablations import BASELINES
from corvet.training.papers.regression import RegressionNetwork
from corvet.training.train import train
from support import job_in, points_with, tiny_recipe

VHS = load_protocol("vhs")


def test_the_preset_is_the_papers():
    rvt = from_preset({"preset": "rvt"})
    assert (rvt.learning_rate, rvt.batch, rvt.size, rvt.mse_weight) == (3e-5, 16, 512, 0.01)
    assert rvt.steps(1600) == 100_000


@given(st.sampled_from([0, 1e-4, 45, 90, 90.001, 180, 233]), st.integers(0, 99))
def test_the_orthogonal_layer_squares_the_axes_at_any_angle(degrees, seed):
    points = points_with(10)
    points[2:] += np.random.default_rng(seed).normal(0, 3, (4, 2))
    points = points @ spaces.turn(degrees)
    batch = geometry.squared(torch.tensor(points)[None], VHS)
    a, b, c, d, *_ = squared = batch[0].numpy()
    assert (b - a) @ (d - c) == pytest.approx(0, abs=1e-5)
    assert squared == pytest.approx(VHS.squared(points), abs=1e-6)
    assert geometry.main_index(batch, VHS).item() == pytest.approx(VHS.measure(squared)["vhs"])


def test_soft_classes_agree_with_the_hard_ones():
    values = torch.tensor([5, 8.19, 8.21, 9.99, 10.01, 40])
    assert geometry.class_logits(values, VHS.main.classes).argmax(1).tolist() == [0, 0, 1, 1, 2, 2]


def test_the_loss_is_cross_entropy_plus_a_hundredth_of_the_squared_error():
    def loss(kind):
        network = RegressionNetwork(tiny_recipe("rvt", loss=kind), VHS, points_with(10))
        raw = torch.zeros(1, 12, requires_grad=True)
        truth = torch.tensor(points_with(10) + 3, dtype=torch.float32)[None]
        value = network.loss((raw, None), truth, torch.tensor([2]))
        return value.item(), torch.autograd.grad(value, raw)[0].reshape(6, 2)

    # A VHS of 10 is on the boundary, so "large" has half the probability.
    assert [loss(kind)[0] for kind in ("mse", "ce", "both")] == pytest.approx(
        [9, np.log(2), np.log(2) + 0.09], abs=1e-3
    )
    assert loss("ce")[1][1, 1] < 0  # moving the apex down, which enlarges the heart, lowers it


@pytest.mark.parametrize("encoder", [*BASELINES.values(), "pvt_v2_b2.in1k"])
def test_each_of_the_papers_encoders_stands_under_the_head(encoder):
    recipe = from_preset({"preset": "rvt", "encoder": encoder, "fusion": 0, "pretrained": False})
    with torch.device("meta"):
        network = RegressionNetwork(recipe, VHS, points_with(10))
        features = network.body(torch.zeros(2, 3, 512, 512))
    assert network.head(features).shape == (2, 12)


def test_the_fused_block_decides_how_much_of_the_encoder_is_kept():
    recipes = [tiny_recipe("rvt", encoder="pvt_v2_b0", fusion=block) for block in (2, 3, 4)]
    bodies = [RegressionNetwork(recipe, VHS, points_with(10)).body for recipe in recipes]
    assert [body.encoder.feature_info.reduction() for body in bodies] == [[4, 8], [4, 16], [4, 32]]
    assert [len(list(body.encoder.children())) for body in bodies] == [3, 4, 5]


def test_rvt_learns_its_films_and_refuses_others(examples, tmp_path):
    settings = {"encoder": "pvt_v2_b0", "min_steps": 300, "learning_rate": 1e-4}
    train(job_in(tmp_path, examples, "rvt", **settings))
    model = Model(tmp_path / "model")
    for example in examples:
        prediction = model.measure(np.array(Image.open(example.image)))
        a, b, c, d, *_ = points = np.array(list(prediction.points.values()))
        assert np.linalg.norm(points - example.points, axis=1).mean() < VHS.unit(example.points)
        assert (b - a) @ (d - c) == pytest.approx(0, abs=0.5)
        assert "not_recognised" not in prediction.flags
    noise = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    for pixels in (noise, np.zeros((300, 400), np.uint8)):
        assert model.measure(pixels).flags == ["not_recognised"]


@pytest.mark.parametrize(("encoder", "loss"), [("googlenet", "classes"), ("pvt_v2_b0", "ce")])
def test_a_model_of_classes_alone_gives_no_points_and_no_number(examples, tmp_path, encoder, loss):
    train(job_in(tmp_path, examples[:4], "rvt", encoder=encoder, fusion=0, loss=loss, min_steps=2))
    prediction = Model(tmp_path / "model").measure(np.array(Image.open(examples[0].image)))
    assert (prediction.points, prediction.indices, prediction.flags[-1]) == ({}, {}, "classes_only")
    total = sum(prediction.classes[name] for name in ("small", "normal", "large"))
    assert total == pytest.approx(1)


def test_the_papers_prelabeller_starts_from_one_label(examples, tmp_path):
    train(job_in(tmp_path, examples[:1], "resnet50", encoder="resnet10t", min_steps=2))
    model = Model(tmp_path / "model")
    familiar, other = (
        model.measure(np.array(Image.open(example.image))) for example in examples[:2]
    )
    assert familiar.confidence > 0.9
    assert (other.flags, len(other.points)) == (["not_recognised"], 6)


def test_without_the_orthogonal_layer_the_points_are_left_as_they_are():
    skewed = points_with(10) + np.eye(6, 2, k=-2) * 9
    network = RegressionNetwork(tiny_recipe("rvt", orthogonal=False), VHS, skewed)
    for weights in network.head.parameters():
        torch.nn.init.zeros_(weights)
    (points,), _ = Answering(network).look(np.zeros((1, 1, 64, 64), np.float32))
    assert points == pytest.approx(skewed)
