"""What the labelling tools do in ordinary use, beyond their plainest files."""

import base64
import io
import json
import tracemalloc

import numpy as np
import pytest
from PIL import Image

from corvet.errors import BadFileError
from corvet.io.annotations import sizes
from corvet.io.annotations.detect import read_annotations
from corvet.io.annotations.label_studio import labelling_config
from corvet.io.annotations.masks import one_outline
from corvet.io.protocols.load import load_protocol
from support import box, ellipse, inside, named_with, picture, points_with, studio_task

VHS, SHAPE = load_protocol("vhs"), (96, 128)
HEART = inside(ellipse([70.3, 60.2], [25, 30]), SHAPE)
T4 = box([50.2, 14.4], 15, 9, 10)


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "a.json").write_text(
            content if isinstance(content, str) else json.dumps(content)
        )
        return read_annotations(tmp_path / "a.json", VHS)

    return read


def test_two_annotations_from_one_account_are_both_refused(read):
    twice = [studio_task("a.png", (1, 9), (1, 11), (2, 10)), studio_task("b.png", (1, 9), (1, 9))]
    content = read([*twice, studio_task("c.png", (2, 9)), studio_task("c.png", (2, 10))])
    kept = {(part.image, part.reader) for part in content.annotations}
    assert kept == {("a.png", "label studio 2"), ("b.png", "label studio 1")}
    assert ["from one account" in reason for reason in content.refusals] == [True, True]


@pytest.mark.parametrize("place", [{}, {"x": 3}, {"x": None, "y": None}])
def test_a_point_with_no_place_costs_its_read(read, place):
    task = studio_task("a.png", (1, 9), (2, 10))
    task["annotations"][1]["result"][1]["value"] = {"keypointlabels": ["apex"], **place}
    content = read([task])
    assert [part.reader for part in content.annotations] == ["label studio 1"]
    assert "'label studio 2': apex has no x or y" in content.refusals[0]


def test_a_labels_tag_a_turned_view_and_a_turned_rectangle(read):
    task = studio_task("a.png", (1, 10))
    results = task["annotations"][0]["result"]
    x, y = T4[0] / [1.28, 0.96]
    value = {"x": x, "y": y, "width": 15 / 1.28, "height": 9 / 0.96, "rotation": 10}
    results.append(results[0] | {"type": "rectanglelabels"})
    results[-1]["value"] = value | {"rectanglelabels": ["t4"]}
    for number, result in enumerate(results.copy()):
        names = result["value"].pop(result["type"])
        result.update(id=number, image_rotation=90, type=result["type"].removesuffix("labels"))
        results.append(result | {"type": "labels", "value": result["value"] | {"labels": names}})
    t4, points = read([task]).annotations
    assert (t4.points, points.points) == (pytest.approx(T4), pytest.approx(points_with(10)))


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("../../media/upload/2/0a1b2c3d-Rex_lat.png", "Rex_lat.png"),
        ("images\\0a1b2c3d__i12.png", "i12.png"),
        ("../films/20240331-rex.png", "20240331-rex.png"),
        ("/data/local-files/?d=images/i12.png", "images/i12.png"),
    ],
)
def test_label_studios_coco_export(read, given, name):
    assert 'model_index="5" value="t9_caudal"' in labelling_config(VHS)
    unread = {"id": 1, "file_name": "b.png", "width": None, "height": None}
    flat = np.c_[points_with(10), [2] * 6].ravel().tolist()
    content = {
        "info": {"contributor": "Label Studio"},
        "images": [{"id": 0, "file_name": given, "width": 128, "height": 96}, unread],
        "categories": [{"id": 0, "name": "default", "keypoints": list(VHS.landmarks)}],
        "annotations": [{"image_id": 0, "category_id": 0, "keypoints": flat}],
    }
    assert [part.image for part in read(content).annotations] == [name]


@pytest.mark.parametrize(
    ("scope", "tasks", "refused"),
    [
        ("project", [["rex.jpg"], ["rex_1.jpg"], ["rex_2.jpg"]], 2),
        ("project", [["rex.jpg", "rex_1.jpg"], ["rex_1_1.jpg"]], 1),
        ("project", [["rex.jpg", "rex_1.png"]], 1),
        ("project", [["rex.jpg", "rex_1.jpg"], ["rex_2024.jpg", "bo_1.jpg"]], 0),
        ("task", [["rex.jpg", "rex_1.png"]], 0),
    ],
)
def test_names_that_a_cvat_project_may_have_made_up(read, scope, tasks, refused):
    points = "".join(
        f'<points label="{n}" points="{x},{y}"/>' for n, (x, y) in named_with(9).items()
    )
    images = [
        f'<image name="{name}" task_id="{task}" width="128" height="96">{points}</image>'
        for task, names in enumerate(tasks)
        for name in names
    ]
    content = read(f"<annotations><meta><{scope}/></meta>{''.join(images)}</annotations>")
    assert ["new name" in reason for reason in content.refusals] == [True] * refused
    assert len(content.annotations) == len(images) - refused


def test_labelmes_masks_and_oriented_rectangles(read):
    Image.fromarray(HEART[25:95, 40:100].astype(np.uint8)).save(png := io.BytesIO(), "PNG")
    heart = {"label": "heart", "shape_type": "mask", "points": [[40, 25], [99, 94]]}
    heart["mask"] = base64.b64encode(png.getvalue()).decode()
    t4 = {"label": "t4", "shape_type": "oriented_rectangle", "points": T4.tolist()}
    file = {"shapes": [heart, t4], "imagePath": "a.png", "imageHeight": 96, "imageWidth": 128}
    first, second = read(file).annotations
    assert (inside(first.points, SHAPE) ^ HEART).sum() <= 6
    assert second.points == pytest.approx(T4)
    heart["mask"] = heart["mask"][:80]
    assert "mask of heart is damaged" in read(file).refusals[0]


@pytest.mark.parametrize(
    ("region", "ground"),
    [
        ((255, 255, 255, 255), (255, 255, 255, 0)),
        ((0, 0, 0, 255), (0, 0, 0, 0)),
        ((0, 0, 0, 255), (255, 255, 255, 0)),
        ((255, 0, 0, 90), (0, 255, 0, 0)),
        ((255, 255, 255, 255), (0, 0, 0, 255)),
    ],
)
@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_a_mask_on_a_transparent_ground(tmp_path, region, ground, mode):
    path = picture(
        tmp_path / "masks" / "heart" / "a.png", np.where(HEART[..., None], region, ground)
    )
    with Image.open(path) as image:
        image.convert(mode).save(path)
    (heart,) = read_annotations(path, VHS, path.as_posix()).annotations
    assert (inside(heart.points, SHAPE) ^ HEART).sum() <= 6


def test_a_mask_takes_little_memory_whether_large_or_speckled():
    mask = np.zeros((5000, 5000), bool)
    mask[100:4900, 200:4700] = True
    speckled = np.tile([[True, False], [False, False]], (2500, 2500))
    tracemalloc.start()
    outline = one_outline(mask, "heart")
    with pytest.raises(ValueError, match="speckled"):
        one_outline(speckled, "heart")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert np.ptp(outline, axis=0) == pytest.approx([4500, 4800], rel=0.002)


@pytest.mark.parametrize(
    "text", ["[" + "0," * 2000, "[" + "{}" * 200, "<a>" + "<b/>" * 200, '<a b="' + "1,1;" * 600]
)
def test_too_many_entries_are_refused_before_parsing(read, monkeypatch, text):
    monkeypatch.setattr(sizes, "MAX_VALUES", 1000)
    monkeypatch.setattr(sizes, "MAX_OBJECTS", 100)
    with pytest.raises(BadFileError, match="Export it in parts"):
        read(text)
