import numpy as np
import pytest
import torch
from PIL import Image

from corvet.errors import CorvetError
from corvet.images import spaces
from corvet.learn import checkpoint
from corvet.learn.network import HeatmapNetwork
from corvet.learn.recipe import Recipe
from corvet.learn.samples import Example
from corvet.learn.template import mean_shape
from corvet.learn.train import train
from corvet.learn.trial import try_recipe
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


def fit(examples, folder, fingerprint="same", **changes):
    saved = checkpoint.Checkpoint(folder / "saved.pt", fingerprint)
    recipe = TINY.model_copy(update=changes)
    losses = train(examples, VHS, recipe, folder, synthetic=True, checkpoint=saved)
    return losses, (folder / "model.onnx").read_bytes()


@pytest.mark.parametrize(("fingerprint", "steps_redone"), [("same", 2), ("other", 6)])
def test_training_that_is_cut_short_ends_as_an_unbroken_run(
    examples, tmp_path, monkeypatch, fingerprint, steps_redone
):
    unbroken = fit(examples, tmp_path / "unbroken", min_steps=6)
    calls, loss = [], HeatmapNetwork.loss

    def failing_once(*arguments):
        calls.append(None)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(checkpoint, "EVERY_SECONDS", 0)
    monkeypatch.setattr(HeatmapNetwork, "loss", failing_once)
    with pytest.raises(KeyboardInterrupt):
        fit(examples, tmp_path, min_steps=6)
    assert fit(examples, tmp_path, fingerprint, min_steps=6) == unbroken
    assert (len(calls) - 5, (tmp_path / "saved.pt").exists()) == (steps_redone, False)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_loss_falls(examples, tmp_path, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    losses, _ = fit(examples, tmp_path, device=device)
    assert np.mean(losses[-8:]) < np.mean(losses[:8]) - 0.3


def test_an_encoder_that_cannot_serve_is_named():
    with pytest.raises(CorvetError, match="vit_tiny_patch16_224 gives no feature maps at 64"):
        try_recipe(TINY.model_copy(update={"encoder": "vit_tiny_patch16_224"}))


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
