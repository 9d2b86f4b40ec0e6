import pytest
from PIL import Image

from corvet.learn.job import Example
from corvet.synthetic.dog import draw_dog


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    folder, dogs = tmp_path_factory.mktemp("dogs"), [draw_dog(seed) for seed in range(12)]
    for n, dog in enumerate(dogs):
        Image.fromarray(dog.pixels).save(folder / f"{n}.png", compress_level=1)
    return [Example(folder / f"{n}.png", dog.points) for n, dog in enumerate(dogs)]
