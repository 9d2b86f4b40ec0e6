import numpy as np
import pytest
from PIL import Image

from corvet.io.images.outlines import of_mask, simplified
from corvet.synthetic.dog import draw_dog
from corvet.training.job import Example


@pytest.fixture(scope="session")
def dogs():
    return [draw_dog(seed) for seed in range(12)]


@pytest.fixture(scope="session")
def outlined(dogs, examples):
    outlines = (tuple(simplified(of_mask(mask)[0]) for mask in dog.masks.values()) for dog in dogs)
    return [
        Example(example.image, np.empty((0, 2)), drawn)
        for example, drawn in zip(examples, outlines, strict=True)
    ]


@pytest.fixture(scope="session")
def examples(dogs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dogs")
    for n, dog in enumerate(dogs):
        Image.fromarray(dog.pixels).save(folder / f"{n}.png", compress_level=1)
    return [Example(folder / f"{n}.png", dog.points) for n, dog in enumerate(dogs)]
