import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from torch import nn

from corvet.domain.recipe import PRESETS, RegressionRecipe, UnetRecipe, from_preset
from corvet.errors import CorvetError
from corvet.io.images import spaces
from corvet.io.images.film import Film
from corvet.io.protocols.load import load_protocol
from corvet.training.export import check_parity, export, write_onnx
from corvet.training.learner import Network
from corvet.training.networks.heatmap import HeatmapNetwork
from corvet.training.papers.regression import RegressionNetwork
from corvet.training.papers.unet import AttentionUnet, Together
from corvet.training.train_heatmap import ZOOM, search_network, zoom_network
from support import points_with

VIEWS = [np.full((1, 1, 64, 64), grey, np.float32) for grey in (1, 2, 3)]


class Fixed(Network):
    """Gives its own answers, times the grey of the view."""

    answers = ("points", "confidence", "masks")

    def __init__(self):
        super().__init__()
        self.points = nn.Parameter(torch.tensor(points_with(10), dtype=torch.float32)[None])
        self.confidence = nn.Parameter(torch.full((1, 6), 0.3))
        self.masks = nn.Parameter(torch.ones(1, 2, 16, 16))

    def forward(self, views):
        return tuple(getattr(self, name) * views.mean() for name in self.answers)

    def answer(self, outputs):
        return outputs


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    export(Fixed(), path := tmp_path_factory.mktemp("export") / "model.onnx", VIEWS)
    return path


def test_the_export_is_one_file_that_names_no_path(written):
    assert list(written.parent.iterdir()) == [written]
    onnx.checker.check_model(written, full_check=True)
    for trace in (sys.prefix, str(Path(__file__).parent), ".py"):
        assert trace.encode() not in written.read_bytes()


@pytest.mark.parametrize(
    ("name", "place", "change"),
    [
        ("points", np.s_[0, :2], 100),
        ("points", np.s_[0, 5, 1], 0.03),  # too little to show on the first view
        ("points", np.s_[0, 3, 0], np.nan),
        ("confidence", np.s_[0, 4], 0.01),
        ("masks", np.s_[0, 1, 7, 7], 0.1),
    ],
)
def test_one_wrong_value_fails_the_parity_check(written, name, place, change):
    network = Fixed()
    getattr(network, name).data[place] += change
    with pytest.raises(CorvetError, match=f"export's {name} differ"):
        check_parity(network, written, VIEWS)


class TwoPeaks(HeatmapNetwork):
    """The first landmark's second peak is higher by `lead`. The other landmark has one peak."""

    def __init__(self, lead, column=4):
        super().__init__(64, landmarks=2, regions=0)
        logits = torch.zeros(1, 2, 16, 16)
        logits[0, 0, 2, 2], logits[0, 0, 13, 13], logits[0, 1, 8, column] = 10, 10 + lead, 10
        self.logits = nn.Parameter(logits)

    def forward(self, views):
        return (self.logits * views.mean(),)


def test_only_a_landmark_between_equal_peaks_may_take_either(tmp_path):
    write_onnx(TwoPeaks(lead=-1e-5), path := tmp_path / "model.onnx", VIEWS[0])
    check_parity(TwoPeaks(lead=1e-5), path, VIEWS)
    for other in (TwoPeaks(lead=0.01), TwoPeaks(lead=1e-5, column=5)):
        with pytest.raises(CorvetError, match="export's points differ"):
            check_parity(other, path, VIEWS)


def test_a_network_that_cannot_be_exported_is_named(tmp_path):
    class Branching(Fixed):
        def answer(self, outputs):
            return outputs if outputs[0].sum() > 0 else outputs[::-1]

    with pytest.raises(CorvetError, match=r"cannot be written as ONNX .* another encoder"):
        export(Branching(), tmp_path / "model.onnx", VIEWS)


def networks_of(recipe):
    """Each network at its full size, with the size and the number of the views that it takes."""
    if isinstance(recipe, UnetRecipe):
        return [(Together([AttentionUnet(0.7), AttentionUnet(0.2)]), recipe.size, 1)]
    if isinstance(recipe, RegressionRecipe):
        return [(RegressionNetwork(recipe, load_protocol("vhs"), points_with(10)), recipe.size, 1)]
    landmarks, regions, patches = (6, 0, 6) if recipe.kind == "points" else (5, 2, 1)
    return [
        (search_network(recipe, landmarks, regions), recipe.size, 1),
        (zoom_network(recipe, patches, masks=bool(regions)), ZOOM.size, patches),
    ]


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_exports_quietly_and_passes_the_parity_check(preset, dogs, tmp_path, capfd):
    # RVT's weights are a large download that no other test needs.
    recipe = from_preset({"preset": preset} | ({"pretrained": False} if preset == "rvt" else {}))
    torch.manual_seed(0)
    networks = networks_of(recipe)
    capfd.readouterr()
    for network, size, count in networks:
        films = [Film(dog.pixels) for dog in dogs[:count]]
        views = [film.view(spaces.whole_film(film.shape, size, np.eye(2)), size) for film in films]
        export(network, tmp_path / "model.onnx", [np.array(views, np.float32)[:, None]])
        outputs = onnx.load(tmp_path / "model.onnx").graph.output
        assert tuple(output.name for output in outputs) == network.answers
    assert capfd.readouterr() == ("", "")
