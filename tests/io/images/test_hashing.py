import csv

import cv2
import numpy as np

from corvet.domain.near_copies import twins
from corvet.io.images.decode import decode
from corvet.io.images.hashing import perceptual_hash
from corvet.synthetic.dog import draw_dog


def test_the_repeated_skull_films_are_found_and_no_others(shared):
    imprints = {p.name: perceptual_hash(decode(p).pixels) for p in shared.glob("ceph/*/images/*")}
    found = {frozenset((a, b)) for a, like in twins(imprints, {}).items() for b in like}
    with (shared / "ceph" / "repeats.csv").open() as file:
        assert found == set(map(frozenset, list(csv.reader(file))[1:]))


def test_a_copy_is_known_through_each_change():
    dogs = {str(seed): draw_dog(seed).pixels for seed in range(6)}
    dog = dogs["2"]
    copies = {
        "jpeg": cv2.imdecode(cv2.imencode(".jpg", dog, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 0),
        "smaller": cv2.resize(dog, None, fx=0.5, fy=0.5),
        "windowed": (4095 * (dog / 255) ** 0.6).astype(np.uint16),
        "turned": np.rot90(dog),
        "mirrored": dog[:, ::-1],
        "negative": ~dog,
    }
    earlier = {name: perceptual_hash(one) for name, one in dogs.items()}
    assert twins(earlier, {}) == {}
    for name, copy in copies.items():
        assert twins({name: perceptual_hash(np.ascontiguousarray(copy))}, earlier) == {name: {"2"}}
