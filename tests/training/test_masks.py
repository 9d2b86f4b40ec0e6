import cv2
import numpy as np
import pytest
import torch

from corvet.inference.card import Zoom
from corvet.inference.masks import SeenMask, outline_of
from corvet.inference.model import Model
from corvet.inference.outliner import centre_crop
from corvet.io.images import spaces
from corvet.io.images.decode import decode
from corvet.io.images.film import Film
from corvet.training.data import augment
from corvet.training.data.anchors import anchored, region_template, which_are_small
from corvet.training.data.patches import Patches
from corvet.training.data.samples import Samples
from corvet.training.history import History
from corvet.training.job import Example
from corvet.training.loop import plateaus
from corvet.training.papers.unet import AttentionUnet
from corvet.training.train import train
from support import box, ellipse, inside, job_in, picture

DRAWN = ellipse([330, 330], [110, 130]), box([260, 130], 50, 30, 10)


def test_anchors_are_the_same_however_a_film_lies(outlined):
    assert which_are_small(outlined) == [False, True]
    way = spaces.ORIENTATIONS[3]
    turned = Example(
        outlined[0].image, np.empty((0, 2)), tuple(o @ way for o in outlined[1].outlines)
    )
    first, _, upright, *_ = anchored([turned, *outlined], [False, True])
    assert first.points == pytest.approx(upright.points @ way, abs=0.01)
    assert upright.points[0, 0] < upright.points[1, 0]


def test_a_mask_stays_on_its_region_through_every_transform(tmp_path, monkeypatch):
    monkeypatch.setattr(augment, "expose", lambda random, view: view.astype(np.float32))
    monkeypatch.setattr(augment, "blot", lambda random, grey: None)
    monkeypatch.setattr(augment, "cut_off", lambda random, grey, points: True)
    both = picture(tmp_path / "a.png", inside(DRAWN[0], (520, 640)) | inside(DRAWN[1], (520, 640)))
    (example,) = anchored([Example(both, np.empty((0, 2)), DRAWN)], [False, True])
    template, close = (
        region_template([example], 192),
        Example(both, example.points, example.outlines[1:]),
    )
    views = Samples([example], template, size=192, bend=0.022, seed=0)
    patches = Patches(
        [close], template, Zoom(size=96, scale=2, trust=1), marks=[4], bend=0.02, seed=0
    )
    for view, *_, masks, _ in [
        views.plain(example),
        *(dataset[n] for dataset in (views, patches) for n in range(20)),
    ]:
        shown = cv2.resize(view[0] / 255, masks.shape[1:], interpolation=cv2.INTER_AREA)
        near = cv2.dilate(masks.sum(0).astype(np.float32), np.ones((5, 5))) > 0
        assert np.abs(shown - masks.sum(0))[near].sum() < 0.06 * masks.astype(float).sum()


def test_looks_from_any_angle_give_one_outline_on_the_film():
    def look(degrees):
        view = spaces.affine(spaces.turn(degrees) * 0.5, np.array([300, 200]), np.array([60, 66]))
        cells = np.indices((32, 32))[::-1].reshape(2, -1).T * 4 + 1.5
        depth = 80 - np.linalg.norm(spaces.apply(np.linalg.inv(view), cells) - [310, 190], axis=1)
        return SeenMask.of(depth.reshape(32, 32).astype(np.float32), view, 128)

    radii = np.linalg.norm(outline_of([look(0), look(30)]) - [310, 190], axis=1)
    assert radii == pytest.approx(80, abs=0.25)


def test_the_papers_crop_is_the_middle_square_with_clahe(outlined):
    pixels = cv2.resize(decode(outlined[0].image).pixels, (200, 128))
    pixels[:2], pixels[-2:] = 0, 255
    wanted = cv2.createCLAHE(2.0, (8, 8)).apply(pixels[:, 36:164])
    assert np.array_equal(centre_crop(Film(pixels), 128)[1], wanted)


def test_the_papers_loss_is_focal_inside_and_plain_at_the_end():
    wanted = torch.zeros(1, 1, 64, 64)
    wanted[..., :32] = 1
    outputs = []
    for side in (8, 16, 32, 64):
        outputs.append(torch.full((1, 1, side, side), -30.0))
        outputs[-1][..., : side // 4] = 30  # half of it is missed
    losses = [0.7 * hits / (1.7 * hits + 1) for hits in (16, 64, 256, 1024)]
    expected = sum(loss**0.75 for loss in losses[:3]) + losses[3]
    assert AttentionUnet(0.7).loss(tuple(outputs), wanted).item() == pytest.approx(expected)


def test_the_rate_falls_as_keras_and_torch_lower_it():
    losses = np.random.default_rng(0).normal(np.linspace(0.2, 0, 120), 0.2).tolist()
    optimiser = torch.optim.SGD([torch.zeros(1)], lr=1)
    # torch waits for one epoch more than its patience.
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(
        optimiser, patience=14, threshold=0, eps=0
    )
    for n, loss in enumerate(losses, 1):
        schedule.step(loss)
        assert 0.1 ** plateaus(losses[:n]) == pytest.approx(optimiser.param_groups[0]["lr"])
    assert plateaus(losses) > 1


def test_the_papers_preset_trains_a_network_a_region_and_learns_the_heart(outlined, dogs, tmp_path):
    extra = {"validation": outlined[10:]}
    job = job_in(tmp_path, outlined[:10], "attention_unet", extra=extra, batch=2, min_steps=25)
    train(job)
    epochs = History.load(job.folder / "history.json").epochs
    assert [epoch.part for epoch in epochs] == ["heart"] * 5 + ["t4"] * 5
    assert epochs[4].loss < epochs[0].loss
    outline = Model(job.folder).measure(dogs[10].pixels).regions["heart"]
    mask, wanted = inside(np.array(outline), dogs[10].pixels.shape), dogs[10].masks["heart"]
    assert 2 * (mask & wanted).sum() / (mask.sum() + wanted.sum()) > 0.3
