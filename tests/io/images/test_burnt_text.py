import cv2
import numpy as np
import pytest

from corvet.io.images.burnt_text import blanked
from corvet.io.images.decode import decode
from corvet.synthetic.dog import draw_dog

FONT = cv2.FONT_HERSHEY_SIMPLEX


@pytest.fixture(scope="module")
def dog():
    """A drawn dog, without the stamp that says so."""
    return cv2.GaussianBlur(blanked(draw_dog(3).pixels)[0], (0, 0), 1).clip(70, 200)


def lettering(shape, text, place, size=0.6, thickness=1):
    return cv2.putText(np.zeros(shape, np.uint8), text, place, FONT, size, 255, thickness)


def written(film, ink, grey=255):
    return np.rint(film + ink / 255 * (grey - film.astype(float))).astype(np.uint8)


def is_gone(clean, ink):
    """Whether the ink's place is one flat grey."""
    return np.ptp(clean[ink > 127]) == 0


def turned(film):
    return cv2.warpAffine(film, cv2.getRotationMatrix2D((200, 200), 25, 1), film.shape[::-1])


@pytest.mark.parametrize(
    "change", [np.asarray, np.rot90, np.fliplr, lambda film: film.repeat(3, 0).repeat(3, 1)]
)
def test_text_goes_however_the_film_lies_and_little_else(dog, change):
    light = lettering(dog.shape, "Rex Smithson", (20, 30))
    dark = lettering(dog.shape, "ID 4711-08", (200, len(dog) - 60))
    film = written(written(dog, light), dark, 0)
    film, light, dark = (np.ascontiguousarray(change(each)) for each in (film, light, dark))
    clean, _ = blanked(film.astype(np.uint16) * 16)
    assert is_gone(clean, light)
    assert is_gone(clean, dark)
    assert np.mean(clean // 16 != film) < 0.04


@pytest.mark.parametrize("text", ["1111", "77", "Max", "Иванов Шарик", "王小明"])
@pytest.mark.parametrize("change", [np.asarray, turned])
def test_ids_and_other_scripts_go(dog, text, change):
    ink = change(lettering(dog.shape, text, (150, 150), 0.8))
    assert is_gone(blanked(written(dog, ink))[0], ink)


def test_a_script_that_nobody_can_read_goes(dog):
    ink, random = np.zeros_like(dog), np.random.default_rng(0)
    for left in range(40, 200, 18):
        cv2.polylines(ink, [random.integers(0, 15, (5, 2)) + np.array([left, 40])], False, 255)
    assert is_gone(blanked(written(dog, ink))[0], ink)


def test_small_text_goes_from_the_very_edges_of_a_large_jpeg(dog):
    film = cv2.resize(dog, (2750, 2200))
    places = (0, 13), (2670, 13), (0, 2199), (2670, 2199)
    inks = [lettering(film.shape, "10:41:17", place, 0.55) for place in places]
    file = cv2.imencode(".jpg", written(film, np.max(inks, axis=0)), (cv2.IMWRITE_JPEG_QUALITY, 70))
    clean, _ = blanked(cv2.imdecode(file[1], cv2.IMREAD_GRAYSCALE))
    assert all(is_gone(clean, ink) for ink in inks)


def test_every_line_of_a_block_goes(dog):
    lines = "SMITHSON^REX", "M", "12.03.2024", "Northside Vets"
    inks = [
        lettering(dog.shape, f"{n}: {text}", (4, 16 + 17 * n), 0.5) for n, text in enumerate(lines)
    ]
    clean, _ = blanked(written(dog, np.max(inks, axis=0)))
    assert clean[np.max(inks, axis=0) > 127].max() <= 200


def test_large_blurred_lead_letters_go(dog):
    film = cv2.resize(dog, None, fx=3, fy=3)
    ink = cv2.GaussianBlur(lettering(film.shape, "BELLA 23", (60, 140), 3.5, 9), (0, 0), 2.5)
    assert is_gone(blanked(written(film, ink))[0], ink)


def test_text_far_whiter_than_a_12_bit_film_goes(dog):
    ink = lettering(dog.shape, "Rex Smithson", (20, 30))
    film = np.where(ink > 127, 65535, dog.astype(np.uint16) * 16).astype(np.uint16)
    assert blanked(film)[0].max() < 4096


@pytest.mark.parametrize("side", "LR")
@pytest.mark.parametrize("change", [np.asarray, np.rot90, np.fliplr])
def test_side_markers_stay(dog, side, change):
    film = written(dog, lettering(dog.shape, side, (40, 70), 1.4, 3))
    assert blanked(np.ascontiguousarray(change(film)))[1] == 0


@pytest.mark.parametrize("shape", [(1, 1), (2, 500), (3, 3), (5, 4000), (300, 301)])
def test_any_shape_of_flat_grey_or_noise_is_left(shape):
    noise = np.random.default_rng(0).normal(128, 10, shape).astype(np.uint8)
    for film in (noise, np.zeros(shape, np.uint16)):
        assert blanked(film)[1] == 0


def test_real_dogs_are_left_as_they_are(shared):
    for path in (shared / "dicom" / "dog.dcm", *(shared / "dogheart" / "Images").iterdir()):
        assert blanked(decode(path).pixels)[1] == 0


@pytest.mark.parametrize("name", ["d005", "d015", "d079"])
def test_the_spine_of_a_small_or_noisy_film_is_no_text(shared, name):
    film = decode(shared / "canine" / "images" / f"{name}.jpg").pixels
    small = cv2.resize(film, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)
    noisy = (film + np.random.default_rng(0).normal(0, 8, film.shape)).clip(0, 255).astype(np.uint8)
    for each in (film, small, noisy):
        assert np.array_equal(blanked(each)[0][:, 100:], each[:, 100:])
