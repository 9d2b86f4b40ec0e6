"""Other tools' files: written as their documentation has them, or by their own library."""

import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as rle
from pycocotools.coco import COCO
from scipy.io import loadmat

from corvet.domain.label import Labels
from corvet.domain.read import Drawing, named, named_outlines
from corvet.errors import BadFileError
from corvet.io.annotations.detect import WRITERS, read_annotations
from corvet.io.annotations.sheets import Export
from corvet.io.protocols.load import load_protocol
from corvet.labelling.export import export
from corvet.synthetic.dog import draw_dog
from support import LANDMARKS, box, corvet, ellipse, film, inside, named_with, points_with

VHS = load_protocol("vhs")
POINTS = points_with(10) + 0.123456
REGIONS = {"heart": ellipse([70.3, 60.2], [25, 30], 20), "t4": box([50.2, 14.4], 15, 9, 10)}
DRAWN = Drawing(points=named(POINTS, VHS), regions=named_outlines(REGIONS))
MASK = inside(REGIONS["heart"], (96, 128))


@pytest.fixture
def read(tmp_path):
    def read(content, name="export.json"):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return read_annotations(tmp_path / name, VHS)

    return read


def written(folder, form, *, size=(96, 128), drawn=DRAWN):
    folder.mkdir(parents=True, exist_ok=True)
    WRITERS[form](folder, [Export("a.png", size, drawn)], VHS)
    return next(path for path in folder.iterdir() if path.suffix != ".txt")


@pytest.mark.parametrize("form", WRITERS)
def test_each_format_goes_out_of_a_study_and_into_another(bench, raw, tmp_path, form):
    film(raw / "a.png", 0)
    bench.add(written(raw / "labels", "labelme").parents[1], reader="Ana/B").run()
    corvet(bench.root, "export", tmp_path / "out", "--format", form)
    corvet(tmp_path, "init", (other := type(bench)(tmp_path / "other")).root)
    other.add(tmp_path / "out", reader="ana").run()
    labels = Labels.load(other.study.labels)
    assert (list(labels.points), other.refused()) == (list(bench.labels()), {})
    (label,) = labels.points.values()
    assert np.array(list(label.points.values())) == pytest.approx(POINTS, abs=0.01)
    assert len(labels.regions) == (form != "mat")
    for name, outline in (pair for one in labels.regions.values() for pair in one.regions.items()):
        assert np.array(outline) == pytest.approx(REGIONS[name], abs=0.01)


@pytest.mark.parametrize("form", WRITERS)
def test_an_exported_prelabel_never_returns_as_a_read_by_itself(bench, raw, tmp_path, form):
    bench.add(film(raw / "a.png", 0), split="train").add(film(raw / "b.png", 1), split="test")
    export(
        bench.run().propose(points=DRAWN.points).study,
        tmp_path / "out",
        what="prelabels",
        form=form,
    )
    assert bench.add(tmp_path / "out", reader="ana").run().labels() == {}
    image, moved = bench.rows(raw)["a.png"].image, Drawing(points=named_with(11))
    WRITERS[form](tmp_path / "out" / "prelabels", [Export(f"{image}.png", (96, 128), moved)], VHS)
    (read,) = bench.add(tmp_path / "out", reader="ana").run().reads()
    assert (read.shown, read.untouched) == ("prelabel", False)


@pytest.mark.parametrize("form", ["labelme", "label-studio", "cvat", "coco"])
def test_another_size_is_refused_and_an_early_label_waits(bench, raw, form):
    bench.add(written(raw / "early", form), reader="ana").run()
    assert "no ingested image has this name" in str(bench.refused())
    wrong = written(raw / "wrong", form, size=(192, 256))
    bench.add(film(raw / "images" / "a.png", 0)).add(wrong, reader="bo").run()
    assert "drawn on 256 x 192 pixels" in str(bench.refused())
    assert [label.readers for label in bench.labels().values()] == [["ana"]]


def test_cocos_own_library_reads_ours_and_writes_masks_that_we_read(read, tmp_path):
    coco = COCO(path := written(tmp_path / "ours", "coco"))
    heart, _, points = coco.loadAnns(coco.getAnnIds())
    assert coco.loadCats(points["category_id"])[0]["keypoints"] == LANDMARKS
    assert rle.area(coco.annToRLE(heart)) == pytest.approx(MASK.sum(), rel=0.01)
    content, packed = json.loads(path.read_text()), rle.encode(np.asfortranarray(MASK, np.uint8))
    runs = np.diff([0, *np.flatnonzero(np.diff(MASK.T.ravel())) + 1, MASK.size]).tolist()
    content["categories"][-1]["keypoints"].reverse()
    for counts in (packed["counts"].decode(), runs):
        content["annotations"][0]["segmentation"] = {"size": [96, 128], "counts": counts}
        heart, _, points = read(content).annotations
        assert (inside(heart.points, MASK.shape) ^ MASK).sum() <= 6
        assert points.points == pytest.approx(POINTS[::-1])
    content["annotations"][0]["segmentation"]["counts"] = packed["counts"].decode()[:-9]
    content["annotations"][1]["score"] = 0.9
    content["annotations"][2]["keypoints"][2] = 0
    why = " ".join(read(content).refusals)
    assert all(part in why for part in ("runs do not fill", "a model drew it", "lacks t9_caudal"))


def test_cvat_skeletons_masks_and_zips(read, tmp_path):
    crop = MASK[25:95, 40:100].ravel()
    runs = ", ".join(map(str, np.diff([0, *np.flatnonzero(np.diff(crop)) + 1, crop.size])))
    points = "".join(
        f'<points label="{name.upper()}" outside="0" points="{x},{y}"/>'
        for name, (x, y) in reversed(DRAWN.points.items())
    )
    text = f"""<?xml version="1.0" encoding="utf-8"?><annotations><version>1.1</version>
        <image id="7" name="films/a.png" width="128" height="96"><tag label="good"/>
        <skeleton label="vhs" source="manual">{points}</skeleton>
        <mask label="heart" rle="{runs}" left="40" top="25" width="60" height="70"/>
        <box label="t4" xtl="42.7" ytl="9.9" xbr="57.7" ybr="18.9" rotation="10"/>
        </image></annotations>"""
    with zipfile.ZipFile(tmp_path / "job.zip", "w") as archive:
        archive.writestr("annotations.xml", text)
    heart, t4, placed = read_annotations(tmp_path / "job.zip", VHS).annotations
    assert (inside(heart.points, MASK.shape) ^ MASK).sum() <= 6
    assert (placed.image, placed.points.tolist()) == ("films/a.png", POINTS.tolist())
    assert t4.points == pytest.approx(REGIONS["t4"])
    assert "lacks t9_caudal" in read(text.replace('outside="0"', 'outside="1"', 1)).refusals[0]
    with pytest.raises(BadFileError, match="not CVAT's XML"):
        read('<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>', "a.xml")


def test_label_studio_takes_only_finished_annotations(read):
    def results(origin):
        return [
            {
                "type": "keypointlabels",
                "origin": origin,
                "original_width": 200,
                "original_height": 400,
            }
            | {"value": {"x": x / 2, "y": y / 4, "width": 0.3, "keypointlabels": [name]}}
            for name, (x, y) in DRAWN.points.items()
        ]

    work = [
        {"completed_by": 4, "result": results("manual"), "updated_at": "2024-03-09T22:16:08.7Z"},
        {"completed_by": {"id": 5, "email": "Bo@example.org"}, "result": results("prediction")},
        {"completed_by": 6, "result": results("manual"), "was_cancelled": True},
    ]
    task = {"data": {"img": "/data/upload/3/0a1b2c3d-my%20dog.png"}, "annotations": work}
    first, second = read([task | {"drafts": work, "predictions": work}]).annotations
    assert (first.image, first.reader, first.shown) == ("my dog.png", "label studio 4", "unknown")
    assert (second.reader, second.shown, second.untouched) == ("bo@example.org", "prelabel", True)
    assert first.points == pytest.approx(POINTS)


def as_lines(points, steps):
    shapes = [
        {"label": name, "shape_type": "line", "points": ends[::step].tolist()}
        for name, ends, step in zip(VHS.axes, points.reshape(3, 2, 2), steps, strict=True)
    ]
    return {"shapes": shapes, "imagePath": "a.png", "imageHeight": 9, "imageWidth": 9}


def test_lines_may_be_drawn_in_either_direction(read):
    random = np.random.default_rng(0)
    for seed in range(30):
        points = draw_dog(seed).points
        (found,) = read(as_lines(points, random.choice([1, -1], 3))).annotations
        assert found.points == pytest.approx(points)
    square = np.array([[50, 30], [50, 80], [30, 50], [70, 50], [20, 9], [80, 9]])
    assert "which end is which" in read(as_lines(square, [1, 1, 1])).refusals[0]


@pytest.mark.parametrize("name", ["1420", "1479", "1530"])
def test_lines_on_real_dogs(read, shared, name):
    points = loadmat(shared / "dogheart" / "Labels" / f"{name}.mat")["six_points"]
    assert read(as_lines(points, [-1, 1, -1])).annotations[0].points == pytest.approx(points)


def test_an_unknown_name_is_reported(read, tmp_path):
    text = written(tmp_path / "a", "labelme").read_text().replace("apex", "tip")
    found = read(text)
    assert ("'tip' is not in the protocol" in found.refusals[0], len(found.annotations)) == (
        True,
        2,
    )


@pytest.mark.parametrize("form", ["labelme", "label-studio", "cvat", "coco"])
@given(st.randoms(use_true_random=False))
def test_a_damaged_file_never_crashes_its_reader(tmp_path_factory, form, random):
    path = written(tmp_path_factory.mktemp("damaged"), form)
    text, at = path.read_text(), random.randrange(path.stat().st_size)
    path.write_text(
        text[:at]
        + random.choice(["", "null", "9e999", "-", "[]", "0"])
        + text[at + random.randrange(9) :]
    )
    try:
        found = read_annotations(path, VHS)
    except BadFileError as error:
        found = error.reason
    assert isinstance(found, str) or all(np.isfinite(one.points).all() for one in found.annotations)
