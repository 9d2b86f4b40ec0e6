import cv2
import numpy as np
import pytest

from corvet.io.images.burnt_text import blanked
from corvet.io.images.decode import decode
from corvet.synthetic.dog import draw_dog


def marked(pixels):
    """With a name in light, a number in dark, and where their ink is."""
    light, dark = np.zeros((2, *pixels.shape), np.uint8)
    cv2.putText(light, "Rex Smithson", (20, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255)
    cv2.putText(dark, "ID 4711-08", (200, len(dark) - 60), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255)
    film = np.where(light > 127, 255, np.where(dark > 127, 0, pixels.clip(70, 200)))
    return film.astype(np.uint8), (light | dark) > 127


@pytest.mark.parametrize(
    "change",
    [np.asarray, np.rot90, np.fliplr, lambda film: film.repeat(3, 0).repeat(3, 1)],
)
def test_text_goes_however_the_film_lies_and_little_else(change):
    film, ink = (np.ascontiguousarray(change(one)) for one in marked(draw_dog(3).pixels))
    clean, _ = blanked(film.astype(np.uint16) * 16)
    assert np.all(clean[ink] // 16 != film[ink])
    assert np.mean(clean // 16 != film) < 0.04


def test_real_dogs_are_left_as_they_are(shared):
    for path in (shared / "dicom" / "dog.dcm", *(shared / "dogheart" / "Images").iterdir()):
        assert blanked(decode(path).pixels)[1] == 0
