import numpy as np
import pytest
import torch
from PIL import Image

from corvet.errors import CorvetError
from corvet.images import spaces
from corvet.learn.network import HeatmapNetwork
from corvet.learn.recipe import Recipe
from corvet.learn.samples import Example
from corvet.learn.template import mean_shape
from corvet.learn.train import train
from corvet.protocol.load import load_protocol
from corvet.synthetic.dog import draw_dog

VHS = load_protocol("vhs")
TINY = Recipe(
    encoder="mobilenetv3_small_050",
    pretrained=False,
    size=64,
    batch=4,
    epochs=0,
    min_steps=40,
    learning_rate=0.003,
    seed=0,
    device="cpu",
)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    dog, path = draw_dog(0), tmp_path_factory.mktemp("dog") / "dog.png"
    Image.fromarray(dog.pixels).save(path)
    return [Example(path, dog.points)]


def test_a_seed_fixes_the_exported_bytes(examples, tmp_path):
    def weights(name, seed):
        recipe = TINY.model_copy(update={"seed": seed, "min_steps": 3})
        train(examples, VHS, recipe, tmp_path / name, synthetic=True)
        return (tmp_path / name / "model.onnx").read_bytes()

    assert weights("a", 0) == weights("b", 0) != weights("c", 1)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_loss_falls(examples, tmp_path, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    recipe = TINY.model_copy(update={"device": device})
    losses = train(examples, VHS, recipe, tmp_path, synthetic=True)
    assert np.mean(losses[-8:]) < np.mean(losses[:8]) - 0.3


def test_an_unknown_encoder_is_named(examples, tmp_path):
    with pytest.raises(CorvetError, match="no encoder 'resnet5'"):
        train(
            examples, VHS, TINY.model_copy(update={"encoder": "resnet5"}), tmp_path, synthetic=True
        )


def test_a_heatmap_decodes_to_its_centre_between_cells(monkeypatch):
    network = HeatmapNetwork(TINY.encoder, landmarks=1, size=64, pretrained=False)
    cells = np.arange(64).reshape(16, 4).mean(axis=1)
    heat = np.exp(-((cells - 21.3) ** 2 + (cells[:, None] - 40.9) ** 2) / 32)
    log_heat = torch.tensor(np.log(0.8 * heat / heat.sum()), dtype=torch.float32)[None, None]
    monkeypatch.setattr(network, "log_heatmaps", lambda views: (log_heat, None))
    points, confidence = network(None)
    assert points[0, 0].tolist() == pytest.approx([21.3, 40.9], abs=0.02)
    assert confidence.item() == pytest.approx(0.8, abs=0.01)


def test_the_mean_shape_lies_as_most_films_do():
    points = draw_dog(0).points
    lying = [points @ spaces.MIRROR, points @ spaces.turn(90), points, points * 2 + 9]
    fit = spaces.align(points, mean_shape(lying, 256))
    assert fit[:2, :2] / spaces.zoom(fit) == pytest.approx(np.eye(2), abs=1e-6)
