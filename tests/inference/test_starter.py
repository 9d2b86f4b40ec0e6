"""The model that comes with Corvet, as someone with no study meets it."""

import csv
import json
import sys
import urllib.request
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat

from corvet import api
from corvet.inference.model import Model
from corvet.inference.networks import Examination
from corvet.inference.overlay import SIDE, overlay
from corvet.inference.starter import STARTER_FOLDER
from corvet.io.images.decode import decode
from corvet.io.images.film import Film
from corvet.synthetic.dog import draw_dog
from running import address, started
from support import command, corvet, dicom, inside, picture

NOTICE = "learnt from 83 model-labelled films of one hospital, and not validated on yours"


@pytest.fixture(scope="module")
def starter():
    return Model(STARTER_FOLDER)


def length(line):
    return np.linalg.norm(line[1] - line[0])


def vhs_of(points):
    return 6 * (length(points[:2]) + length(points[2:4])) / length(points[4:])


def test_it_is_small_enough_to_ship():
    assert 0 < sum(path.stat().st_size for path in STARTER_FOLDER.iterdir()) <= 25_000_000


def test_drawn_dogs_get_every_index_and_the_right_vertebra(starter):
    errors = []
    for dog in map(draw_dog, range(10)):
        prediction = starter.measure(dog.pixels)
        assert prediction.indices.keys() == {"vhs", "vlas", "ahvi3", "ahvi"}
        assert (prediction.intervals, prediction.cutoffs_reached) == ({}, {})
        assert np.array(prediction.discs) == pytest.approx(
            dog.discs, abs=length(dog.points[4:]) / 50
        )
        ends = [prediction.points["t4_cranial"], prediction.points["t9_caudal"]]
        assert ends == prediction.discs[::6]
        t4 = inside(np.array(prediction.regions["t4"]), dog.pixels.shape)
        assert 2 * (t4 & dog.masks["t4"]).sum() / (t4.sum() + dog.masks["t4"].sum()) > 0.85
        # The front vertebrae are the shorter ones, so an axis covers a little more of them.
        assert -0.05 < prediction.buchanan["vhs"] - prediction.indices["vhs"] < 0.3
        errors.append(abs(prediction.indices["vhs"] - vhs_of(dog.points)))
    assert np.mean(errors) < 0.2


def test_real_dogs_of_another_clinic_are_measured_as_their_experts_did(starter, shared):
    for image in sorted((shared / "dogheart" / "Images").iterdir()):
        experts = loadmat(shared / "dogheart" / "Labels" / f"{image.stem}.mat")["VHS"].item()
        prediction = starter.measure(decode(image).pixels)
        assert prediction.indices["vhs"] == pytest.approx(experts, abs=0.7)


def test_what_cannot_be_counted_gets_no_number(starter, shared):
    human = sorted((shared / "chest/test/images").iterdir())[:3]
    human += sorted((shared / "ceph/test1/images").iterdir())[:3]
    for image in (shared / "canine/images/d082.jpg", shared / "dogs/95.png", *human):
        prediction = starter.measure(decode(image).pixels)
        assert (prediction.indices, prediction.buchanan) == ({}, {}), image
        assert prediction.flags, image


def test_a_collimator_over_t9_is_refused_with_the_reason(starter):
    dog = draw_dog(2)
    pixels, (x, y) = dog.pixels.copy(), dog.discs[5].astype(int)
    pixels[: y + 40, x + 8 :] = 0
    prediction = starter.measure(pixels)
    assert (prediction.indices, prediction.flags, prediction.discs) == ({}, ["not_counted"], [])
    assert "could not be counted" in prediction.reason


def test_an_outline_of_t4_that_does_not_fit_its_discs_gives_no_ahvi(starter):
    (pointer, outliner), exam = starter.parts, Examination(Film(draw_dog(2).pixels))
    pointer.measure(exam)
    assert "ahvi3" in outliner.measure(exam).indices
    discs = exam.count.discs
    exam.count = replace(exam.count, discs=discs[0] + 0.7 * (discs - discs[0]))
    prediction = outliner.measure(exam)
    assert (prediction.indices, prediction.flags) == ({}, ["uncertain_region"])


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("mirrored", [False, True])
def test_two_films_in_one_image_are_refused(starter, axis, mirrored):
    first, second = (
        np.array(Image.fromarray(draw_dog(n).pixels).resize((750, 630))) for n in (1, 5)
    )
    both = np.concatenate([first, second[:, ::-1] if mirrored else second], axis)
    prediction = starter.measure(both)
    assert (prediction.indices, prediction.flags) == ({}, ["several_patients"])


def test_the_overlay_ticks_each_disc_and_leaves_the_spine_bare(starter, tmp_path):
    dog = draw_dog(1)
    (path := tmp_path / "overlay.jpg").write_bytes(
        overlay(dog.pixels, starter.measure(dog.pixels), starter.protocol)
    )
    drawn = np.ptp(np.array(Image.open(path)), axis=2) > 60
    discs = dog.discs * SIDE / max(dog.pixels.shape)
    vertebra = length(discs[[0, 6]]) / 6

    def marked(point):
        x, y = np.round(point).astype(int)
        return drawn[y - 3 : y + 4, x - 3 : x + 4].any()

    assert all(marked(disc + np.array([0, 0.15 * vertebra])) for disc in discs)
    bodies = (discs[1:-1] + discs[2:]) / 2  # from T5 on, as T4 is outlined
    assert not any(marked(body - [0, rise * vertebra]) for body in bodies for rise in (0, 0.2, 0.4))


def test_with_no_study_predict_uses_it_and_every_output_says_so(tmp_path):
    dicom(tmp_path / "film.dcm", draw_dog(1).pixels)
    printed = command("corvet", "predict", "film.dcm", "--out", "out", cwd=tmp_path).stdout
    assert "by Buchanan's method" in printed
    assert "cutoff" not in printed
    answer = json.loads(command("corvet", "predict", "film.dcm", "--json", cwd=tmp_path).stdout)
    (row,) = csv.DictReader((tmp_path / "out/predictions.csv").read_text("utf-8-sig").splitlines())
    assert float(row["vhs_buchanan"]) == pytest.approx(answer["buchanan"]["vhs"], abs=1e-3)
    assert len(answer["discs"]) == 7
    page = (tmp_path / "out/pages/film.page.html").read_text()
    mask = Image.open(tmp_path / "out/masks/heart/film.png").info["corvet prediction"]
    for output in (printed, answer["notice"], row["notice"], page, mask):
        assert NOTICE in output


def test_it_needs_no_torch_and_the_api_takes_it_by_default(tmp_path):
    film = picture(tmp_path / "film.png", draw_dog(1).pixels)
    program = "import sys; sys.modules['torch'] = None; from corvet.api import Model; "
    program += "print(Model().measure('film.png').indices['vhs'])"
    printed = command(sys.executable, "-c", program, cwd=tmp_path).stdout
    assert float(printed) == pytest.approx(api.Model("starter").measure(film).indices["vhs"])


def test_with_no_study_serve_uses_it(tmp_path):
    film = picture(tmp_path / "film.png", draw_dog(1).pixels).read_bytes()
    with started("corvet", "serve", "--port", 0, cwd=tmp_path) as server:
        url = address(server)
        for route, body in ("/", None), ("/health", None), ("/predict", film), ("/page", film):
            assert NOTICE in urllib.request.urlopen(url + route, body).read().decode()


def test_a_study_never_falls_back_on_it_and_cannot_promote_it(bench, tmp_path):
    film = picture(tmp_path / "film.png", draw_dog(1).pixels)
    (typo := tmp_path / "not a study").mkdir()
    tries = [
        corvet(bench.root, "predict", film, check=False),
        corvet(typo, "predict", film, check=False),
        command("corvet", "predict", film, cwd=bench.root / "data", check=False),
    ]
    assert [(done.returncode, done.stdout) for done in tries] == [(1, "")] * 3
    assert NOTICE in corvet(bench.root, "predict", film, "--model", "starter").stdout
    assert "cannot be promoted" in corvet(bench.root, "promote", "starter", check=False).stderr


@pytest.mark.slow
def test_the_script_builds_one_without_the_films_that_are_named(shared, tmp_path):
    without = [f"--without=d{n:03}.jpg" for n in range(4, 85)]
    build = (
        sys.executable,
        "-m",
        "corvet.training.starter.build",
        "--steps",
        2,
        "--batch",
        2,
        *without,
    )
    command(*build, shared / "canine/images", tmp_path)
    assert {p.name for p in tmp_path.iterdir()} >= {
        p.name for p in STARTER_FOLDER.iterdir() if p.suffix != ".md"
    }
    built = Model(tmp_path)
    assert "from 3 model-labelled films" in built.notice
    shipped = Model(STARTER_FOLDER).parts[0].card.training.starter_films
    assert built.parts[0].card.training.starter_films == shipped[:3]
    assert built.measure(draw_dog(0).pixels).flags == ["not_recognised"]
    assert "has no 1.2.410" in command(*build, tmp_path, tmp_path, check=False).stderr
