"""Ordinary files that are easily misread, in a study and as loose files."""

import json
import shutil

import pytest
from PIL import Image

from corvet.audit.loose_ratings import load_ratings
from corvet.domain.label import Labels
from corvet.errors import CorvetError
from corvet.labelling.export import export
from support import (
    box,
    ellipse,
    film,
    first_reads,
    inside,
    mat,
    noise,
    picture,
    points_with,
    reads_table,
    set_params,
    studio_task,
    table,
)


@pytest.fixture
def study(bench):
    set_params(bench.root, ingest={"blank_text": False})
    return bench


@pytest.fixture
def faults(shared):
    if not (folder := shared.parent / "faults").is_dir():
        pytest.skip("no folder of faults")
    return folder


def test_swapped_folders_of_masks_are_both_refused_and_can_be_mended(study, raw):
    heart, t4 = (inside(o, (96, 128)) for o in (ellipse([70, 60], [25, 30]), box([50, 14], 15, 9)))
    film(raw / "images" / "1.png", 0)
    picture(raw / "masks" / "heart" / "1.png", t4)
    picture(raw / "masks" / "t4" / "1.png", heart)
    assert "seem to be swapped" in study.add(raw, reader="ana").run().refused()["1.png"]
    assert study.reads() == []
    picture(raw / "masks" / "heart" / "1.png", heart)
    picture(raw / "masks" / "t4" / "1.png", t4)
    assert study.add(raw, reader="ana").run().refused() == {}
    wrong = picture(raw / "later" / "masks" / "t4" / "1.png", heart)
    assert "outside the plausible" in study.add(wrong, reader="ana").run().refused()["1.png"]
    assert (len(study.reads()), len(Labels.load(study.study.labels).regions)) == (2, 1)


def test_an_upload_finds_its_film_and_is_never_a_guess(study, raw):
    for seed, name in enumerate(["Rex lat.png", "José (2).png", "a b.png", "a_b.png"]):
        film(raw / name, seed)
    tasks = [studio_task(name, (1, 9)) for name in ("Rex_lat.png", "José_2.png", "a_b.png")]
    (raw / "export.json").write_text(json.dumps(tasks))
    reads_table(raw / "bo.csv", [("a_b.png", "bo", points_with(11))])
    assert study.add(raw).run().vhs(raw) == {"Rex lat.png": 9, "José (2).png": 9, "a_b.png": 11}
    assert "fits 2 images" in study.refused()["export.json"]


def test_an_upload_meets_its_film_in_a_loose_table(tmp_path):
    (ana := tmp_path / "ana.json").write_text(json.dumps([studio_task("Rex_2.png", (1, 9))]))
    bo = table(tmp_path / "bo.csv", ["image", "vhs"], [("Rex (2)", 10)])
    values = first_reads(load_ratings([ana, bo]))["vhs"]
    assert values == {"ana": {"rex (2)": pytest.approx(9)}, "bo": {"rex (2)": 10}}


def test_a_twelve_bit_film_is_exported_bright_and_returns_as_itself(study, raw, tmp_path):
    mat(raw / "a.mat", 9)
    Image.fromarray(noise(0) + 300).save(raw / "a.png")
    export(study.add(raw, reader="ana").run().study, tmp_path / "out", what="reads", form="labelme")
    (copy,) = (tmp_path / "out" / "images").iterdir()
    with Image.open(copy) as image:
        assert (image.mode, image.getextrema()) == ("L", (0, 255))
    assert study.add(tmp_path / "out", reader="ana").run().refused() == {}
    assert [path.name for path in study.study.image(copy.stem).parent.iterdir()] == [copy.name]


@pytest.mark.parametrize(
    ("folder", "labelled", "why"),
    [
        ("cvat-project-renamed", {"rex.jpg"}, "CVAT's new name"),
        ("impossible-vhs", {"d1.jpg"}, "VHS of 144.2 is outside"),
        ("label-studio-one-login", set(), "from one account"),
        ("label-studio-upload-names", {"Rex lat.jpg", "film (2).jpg", "plain.jpg"}, "{}"),
    ],
)
def test_known_faults_in_a_study(study, raw, faults, folder, labelled, why):
    shutil.copytree(faults / folder, raw, ignore=shutil.ignore_patterns("README.txt"))
    assert set(study.add(raw).run().vhs(raw / "films")) == labelled
    assert why in str(study.refused())


@pytest.mark.parametrize(
    ("folder", "names", "reads", "why"),
    [
        ("label-studio-labels-tag", "export.json", [5, 5], ""),
        ("label-studio-point-without-xy", "export.json", [5, 4], "apex has no x or y"),
        ("label-studio-turned-view", "export.json", [5, 5], ""),
        ("mask-in-alpha", "ana bo", [3, 3], ""),
        ("points-in-wrong-order", "ana.json bo.json", [5, 3], "do not fit the protocol's sketch"),
        ("table-row-names", "ratings.csv", [5, 5], ""),
    ],
)
def test_known_faults_in_loose_files(faults, folder, names, reads, why):
    loose = load_ratings([faults / folder / name for name in names.split()])
    by_reader = next(iter(first_reads(loose).values()))
    reasons = " ".join(refusal.reason for refusal in loose.refusals)
    assert (list(map(len, by_reader.values())), bool(reasons)) == (reads, bool(why))
    assert why in reasons


@pytest.mark.parametrize(
    ("folder", "names", "why"),
    [
        ("label-studio-one-login", "export.json", "from one account"),
        ("regions-swapped", "ana bo", "heart and t4 seem to be swapped"),
    ],
)
def test_known_faults_that_leave_nothing_to_compare(faults, folder, names, why):
    with pytest.raises(CorvetError, match=why):
        load_ratings([faults / folder / name for name in names.split()])
