"""Regions as labels, in each layout that people keep them in."""

import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from corvet.audit.agreement import examine
from corvet.audit.loose_ratings import load_ratings
from corvet.audit.of_study import study_audit
from corvet.audit.verdict import Verdict
from corvet.domain.label import Labels
from corvet.domain.read import named_outlines
from corvet.inference.outliner import Outliner
from corvet.inference.prediction import Prediction
from support import UNTRAINED, box, ellipse, film, first_reads, inside, noise, picture, set_params

SHAPE = (96, 128)
DRAWN = {"heart": ellipse([70.3, 60.2], [25, 30]), "t4": box([50.2, 14.4], 15, 9, 10)}
MASKS = {name: inside(outline, SHAPE) for name, outline in DRAWN.items()}
AHVI3 = np.pi * 25 * 30 * 60 / 15**3


def labelme(path, drawn=DRAWN, **changes):
    shapes = [
        {"label": name.upper(), "points": outline.tolist(), "shape_type": "polygon"}
        for name, outline in drawn.items()
    ]
    content = {"version": "5.4.1", "flags": {}, "shapes": shapes, "imageData": None}
    content |= {"imagePath": f"..\\input\\{path.stem}.png", "imageHeight": 96, "imageWidth": 128}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content | changes))
    return path


def in_folders(pattern):
    return lambda raw: [picture(raw / pattern.format(name), mask) for name, mask in MASKS.items()]


def numbered(raw, palette=False):
    image = Image.fromarray((MASKS["heart"] + 2 * MASKS["t4"]).astype(np.uint8))
    if palette:
        image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    (raw / "mask").mkdir()
    image.save(raw / "mask" / "1.png")


def regions(bench):
    return list(Labels.load(bench.study.labels).regions.values())


@pytest.mark.parametrize(
    "write",
    [
        in_folders("masks/{}/1.png"),
        in_folders("mask_{}/1.jpg"),
        in_folders("{} Masks/1_mask.bmp"),
        numbered,
        lambda raw: numbered(raw, palette=True),
        lambda raw: labelme(raw / "labels" / "1.json"),
    ],
)
def test_each_layout_gives_the_same_label(bench, raw, write):
    film(raw / "input" / "1.png", 0)
    write(raw)
    (label,) = regions(bench.add(raw, reader="ana").run())
    assert (bench.refused(), len(bench.rows(raw))) == ({}, 1)
    assert label.indices["ahvi3"] == pytest.approx(AHVI3, rel=0.08)
    for name, outline in label.regions.items():
        assert (inside(np.array(outline), SHAPE) ^ MASKS[name]).sum() <= 6


def test_regions_may_overlap_and_arrive_one_by_one(bench, raw):
    film(raw / "images" / "1.png", 0)
    picture(raw / "masks" / "heart" / "1.png", MASKS["heart"])
    assert regions(bench.add(raw, reader="ana").run()) == []
    assert "ana has yet to draw t4" in bench.notes()
    t4 = picture(raw / "masks" / "t4" / "1.png", inside(box([70, 32], 15, 9), SHAPE))
    assert len(regions(bench.add(t4, reader="ana").run())) == 1


@pytest.mark.parametrize(
    ("name", "pixels", "why"),
    [
        ("masks/heart/1.png", np.zeros(SHAPE, bool), "the mask is empty"),
        ("masks/heart/1.png", ~MASKS["heart"], "background is light"),
        ("masks/heart/1.png", MASKS["heart"] | MASKS["t4"], "in 2 pieces"),
        ("masks/heart/1.png", MASKS["heart"][:, :100], "drawn on 100 x 96 pixels"),
        ("masks/heart/1.png", MASKS["heart"] + 2 * MASKS["t4"], "more than two tones"),
        ("masks/liver/1.png", MASKS["heart"], "not a region of the protocol vhs"),
        ("mask/1.png", MASKS["heart"], "holds only 0, 1 for heart, 2 for t4"),
        ("truth/1.png", MASKS["heart"], "blank or a mask"),
    ],
)
def test_a_doubtful_mask_is_refused_with_its_cause(bench, raw, name, pixels, why):
    film(raw / "images" / "1.jpg", 0)
    picture(raw / name, pixels)
    assert why in bench.add(raw).run().refused()["1.png"]


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"drawn": {"t4": DRAWN["t4"][[0, 2, 1, 3]]}}, "crosses itself"),
        ({"drawn": {"t4": DRAWN["t4"] + 100}}, "runs outside the image"),
        ({"drawn": {"t4": DRAWN["t4"] / 128}}, "covers under 9 pixels"),
        ({"drawn": {"t4": DRAWN["t4"], "T4": DRAWN["t4"]}}, "drawn 2 times"),
        ({"shapes": 3}, "not a labelme file (shapes"),
    ],
)
def test_a_doubtful_polygon_is_refused_with_its_cause(bench, raw, changes, why):
    film(raw / "1.png", 0)
    labelme(raw / "1.json", **changes)
    assert why in bench.add(raw).run().refused()["1.json"]


def two_readers(bench, raw, count, *, t4_stretch=1.0, t4_shift=0):
    for n in range(count):
        film(raw / "input" / f"{n}.png", n)
        heart, slip = ellipse([70, 60], [14 + n / 2, 30]), np.array([1, 0])
        labelme(raw / "ana" / f"{n}.json", {"heart": heart, "t4": box([50, 14], 12, 9)})
        t4 = box([50 + t4_shift, 14], 12 * t4_stretch ** (-1) ** n, 9)
        labelme(raw / "bo" / f"{n}.json", {"heart": heart + slip, "t4": t4})
    bench.add(raw / "input", split="train")
    for reader in ("ana", "bo"):
        bench.add(raw / reader, reader=reader)
    return bench.run("agreement")


def test_readers_are_averaged_and_audited_alike_in_a_study_and_loose(bench, raw):
    audit = study_audit(two_readers(bench, raw, 30, t4_stretch=1.01).run("gate").study).kinds[
        "regions"
    ]
    assert Verdict.load(bench.study.verdict).outcome == "passed"
    lengths = sorted(np.ptp(label.regions["t4"], axis=0)[0] for label in regions(bench))
    assert (lengths[0], lengths[-1]) == pytest.approx((11.94, 12.06), abs=0.05)
    assert (audit.overlaps[1].region, audit.overlaps[1].n) == ("t4", 30)
    assert audit.overlaps[1].dice == pytest.approx(2 / 2.01, abs=0.003)
    loose = load_ratings([raw / "ana", raw / "bo"])
    assert examine(loose.kinds["regions"], loose.protocol_of("regions")).overlaps == audit.overlaps
    assert first_reads(loose)["ahvi3"]["ana"]["0.png"] == pytest.approx(
        np.pi * 14 * 30 * 60 / 12**3, rel=1e-3
    )


def test_readers_on_different_vertebrae_dispute_though_their_index_agrees(bench, raw):
    assert [label.disputed for label in regions(two_readers(bench, raw, 2, t4_shift=22))] == [
        True
    ] * 2


def test_a_prelabel_is_a_read_only_once_it_is_checked(bench, raw, monkeypatch):
    # An untrained model outlines nothing, and such a film would be read blind.
    drawn = {"heart": ellipse([60, 60], [25, 20], 12), "t4": box([40, 15], 12, 6)}
    proposal = Prediction(regions=named_outlines(drawn))
    monkeypatch.setattr(Outliner, "measure", lambda *_, **__: proposal)
    raw.mkdir()
    for n in range(3):
        Image.fromarray(noise(n)).save(raw / f"{n}.png")  # of 12 bits, which labelme cannot open
    labelme(raw / "0.json")
    prelabeller = UNTRAINED | {"preset": "masks"}
    set_params(bench.root, prelabel_regions=prelabeller, review={"double_share": 0})
    files = sorted(bench.add(raw, split="train").run("prelabel").study.outline_files.iterdir())
    content = json.loads(files[0].read_text())
    assert (len(files), (files[0].parent / content["imagePath"]).exists()) == (2, True)
    assert Image.open(io.BytesIO(base64.b64decode(content["imageData"]))).mode == "L"
    content["shapes"] = json.loads((raw / "0.json").read_text())["shapes"]
    files[0].write_text(json.dumps(content))
    assert len(regions(bench.add(*files, reader="ana").run("prelabel"))) == 1
    assert json.loads(files[0].read_text()) == content  # the reader's work is kept
    files[0].write_text(json.dumps(content | {"flags": dict.fromkeys(content["flags"], True)}))
    labels = Labels.load(bench.add(files[0], reader="ana").run().study.labels).regions
    assert (labels[files[0].stem].readers, labels[files[0].stem].blind_reads) == (["ana"], 0)
