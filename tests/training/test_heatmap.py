import numpy as np
import pytest
import torch
from PIL import Image

from corvet.domain.recipe import LIGHT_ENCODER
from corvet.errors import CorvetError
from corvet.inference.card import ModelCard
from corvet.io.images import spaces
from corvet.io.protocols.load import load_protocol
from corvet.synthetic.dog import draw_dog
from corvet.training import train_heatmap
from corvet.training.data.template import mean_shape
from corvet.training.history import History
from corvet.training.networks.pyramid import ZoomNetwork
from corvet.training.train import train
from corvet.training.trial import try_recipe
from support import job_in, tiny_recipe


def logits_at(x, y):
    """A Gaussian that holds 80% of the probability; the rest is "not here"."""
    cells = np.arange(64).reshape(16, 4).mean(axis=1)
    heat = np.exp(-((cells - x) ** 2 + (cells[:, None] - y) ** 2) / 32)
    return np.log(4 * heat / heat.sum())


def test_an_encoder_that_cannot_serve_is_named():
    with pytest.raises(CorvetError, match="vit_tiny_patch16_224 cannot serve at 64"):
        try_recipe(tiny_recipe(encoder="vit_tiny_patch16_224"), load_protocol("vhs"))
    with pytest.raises(CorvetError, match="needs a plain vision transformer"):
        try_recipe(tiny_recipe("few_shot", pretrained=True), load_protocol("vhs"))


def test_a_heatmap_decodes_to_its_centre_between_cells():
    network = train_heatmap.search_network(tiny_recipe(), 1)
    points, confidence = network.answer((torch.tensor(logits_at(21.3, 40.9))[None, None],))
    assert points[0, 0].tolist() == pytest.approx([21.3, 40.9], abs=0.02)
    assert confidence.item() == pytest.approx(0.8, abs=0.01)


def test_each_patch_answers_for_its_own_landmark():
    logits = [[logits_at(20 + 8 * patch, 20 + 8 * mark) for mark in range(3)] for patch in range(3)]
    network = ZoomNetwork(LIGHT_ENCODER, pretrained=False, landmarks=3, size=64)
    (points,), _ = network.answer((torch.tensor(np.array(logits)),))
    assert points.numpy() == pytest.approx(np.array([[20, 20], [28, 28], [36, 36]]), abs=0.02)


def test_only_the_first_level_of_a_pretrained_encoder_is_frozen():
    weights = ZoomNetwork(
        LIGHT_ENCODER, pretrained=True, landmarks=1, size=64
    ).pyramid.encoder.named_parameters()
    learning = {".".join(name.split(".")[:2]) for name, tensor in weights if tensor.requires_grad}
    assert learning == {"blocks.2", "blocks.3", "blocks.4"}


def test_the_mean_shape_lies_as_most_films_do():
    points = draw_dog(0).points
    lying = [points @ spaces.MIRROR, points @ spaces.turn(90), points, points * 2 + 9]
    fit = spaces.align(points, mean_shape(lying, 256))
    assert fit[:2, :2] / spaces.zoom(fit) == pytest.approx(np.eye(2), abs=1e-6)


@pytest.mark.slow
def test_self_training_learns_from_dogs_and_not_from_what_it_would_refuse(
    examples, tmp_path, monkeypatch
):
    Image.new("L", (300, 200)).save(blank := tmp_path / "blank.png")
    truth = {example.image: example.points for example in examples[3:]}
    rounds, samples = [], train_heatmap.Samples
    monkeypatch.setattr(
        train_heatmap,
        "Samples",
        lambda seen, *a, **k: rounds.append(seen) or samples(seen, *a, **k),
    )
    settings = {"encoder": LIGHT_ENCODER, "pretrained": True, "size": 128, "min_steps": 240}
    extra = {"unread": [blank, *truth]}
    train(job_in(tmp_path, examples[:3], extra=extra, zoom=0, self_training=1, **settings))
    guesses = [example for example in rounds[1] if example not in rounds[0]]
    vertebrae = [
        np.linalg.norm(guess.points - truth[guess.image], axis=1).mean()
        / load_protocol("vhs").unit(truth[guess.image])
        for guess in guesses
    ]
    assert (len(guesses) >= 3, np.median(vertebrae) < 0.5) == (True, True)
    assert ModelCard.load(tmp_path / "model").training.unread[0] == "blank"
    assert History.load(tmp_path / "model" / "history.json").steps == 240
