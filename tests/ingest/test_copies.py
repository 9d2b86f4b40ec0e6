import cv2
import numpy as np
import pytest

from corvet.domain.cropped_copies import CropIndex
from corvet.domain.manifest import Manifest, Withdrawn
from corvet.io.images.decode import decode
from corvet.io.images.hashing import grey_ranks, perceptual_hash
from corvet.study.records import load_cohort
from corvet.study.starter_use import starter_films
from corvet.synthetic.dog import draw_dog
from support import picture, set_params

# The per cent that is cut from the top, the bottom, the left and the right.
CROPS = [(2, 0, 0, 0), (0, 0, 0, 5), (1, 1, 1, 1), (2, 2, 2, 2), (5, 5, 5, 5), (4, 1, 0, 3)]


def cropped(pixels, percents):
    top, bottom, left, right = (np.repeat(pixels.shape, 2) * percents / 100).astype(int)
    return pixels[top : pixels.shape[0] - bottom, left : pixels.shape[1] - right]


def assert_only_crops_match(films):
    hashes = {name: perceptual_hash(film) for name, film in films.items()}
    copies = {
        name: cropped(film, CROPS[n % len(CROPS)]) for n, (name, film) in enumerate(films.items())
    }
    of_films = CropIndex(hashes)
    of_copies = CropIndex({name: perceptual_hash(copy) for name, copy in copies.items()})
    for name, film in films.items():
        assert of_films.copies(name, ranks := grey_ranks(film)) == set()
        assert of_copies.copies("new", ranks) == {name}
        assert of_films.copies("new", grey_ranks(copies[name])) == {name}


@pytest.fixture(scope="module")
def dogs():
    return {str(seed): draw_dog(seed).pixels for seed in range(12)}


@pytest.fixture
def unblanked(bench):
    set_params(bench.root, ingest={"blank_text": False})
    return bench


def test_a_drawn_dog_matches_its_crop_and_no_other_dog(dogs):
    assert_only_crops_match(dogs)


def test_a_real_dog_matches_its_crop_and_no_other_dog(shared):
    files = sorted((shared / "canine" / "images").iterdir())
    assert_only_crops_match({f.name: cv2.imread(f, cv2.IMREAD_REDUCED_GRAYSCALE_2) for f in files})


def test_a_crop_is_known_through_other_changes(dogs):
    index = CropIndex({name: perceptual_hash(dog) for name, dog in dogs.items()})
    crop = cropped(dogs["2"], (3, 1, 0, 4))
    for copy in (
        cv2.imdecode(cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 0),
        cv2.resize(crop, None, fx=0.5, fy=0.5),
        (4095 * (crop / 255) ** 0.6).astype(np.uint16),
        np.rot90(crop),
        crop[:, ::-1],
        ~crop,
    ):
        assert index.copies("new", grey_ranks(np.ascontiguousarray(copy))) == {"2"}


def test_a_crop_joins_its_films_patient_and_split_whichever_comes_first(unblanked, raw, dogs):
    for name, pixels in {
        "first/a": dogs["0"],
        "first/b": cropped(dogs["1"], (2, 2, 2, 2)),
        "first/c": dogs["2"],
        "first/c_again": cropped(dogs["2"], (0, 3, 0, 0)),
        "later/a": cropped(dogs["0"], (0, 0, 2, 0)),
        "later/b": dogs["1"],
    }.items():
        picture(raw / f"{name}.png", pixels)
    unblanked.add(raw / "first", split="test").run().add(raw / "later", split="train").run()
    rows = unblanked.rows(raw)
    assert len({row.patient for row in rows.values()}) == 3
    assert len({(name[6], row.patient) for name, row in rows.items()}) == 3
    assert len(Manifest.load(unblanked.study.manifest).unseen) == 6


def test_a_crop_does_not_bring_a_withdrawn_patient_back(unblanked, raw, dogs):
    Withdrawn(images={"i" + "0" * 16: perceptual_hash(dogs["0"])}).save(unblanked.study.withdrawn)
    unblanked.add(picture(raw / "a.png", cropped(dogs["0"], (3, 0, 2, 2)))).run()
    assert not Manifest.load(unblanked.study.manifest).stored


def test_a_crop_of_a_film_that_the_starter_learnt_from_is_known(unblanked, raw, dogs, shared):
    learnt = decode(shared / "canine" / "images" / "d001.jpg").pixels
    picture(raw / "learnt.png", cropped(learnt, (2, 2, 2, 2)))
    picture(raw / "other.png", dogs["0"])
    study = unblanked.add(raw).run().study
    same = load_cohort(study).same_dogs_as(hashes=starter_films(study, ["points"]))
    assert same == {unblanked.rows(raw)["learnt.png"].image}
