"""Train as Li & Zhang do: on whole films, with no augmentation."""

from functools import partial

import numpy as np
import torch

from corvet.domain.protocol import Protocol
from corvet.domain.recipe import RegressionRecipe
from corvet.inference.card import NETWORK_FILE
from corvet.io.images import spaces
from corvet.io.images.decode import decode
from corvet.io.images.film import Film
from corvet.training.job import Example, Job
from corvet.training.loop import Sample, Trainer
from corvet.training.papers.fixed_views import FixedViews
from corvet.training.papers.regression import RegressionNetwork
from corvet.training.trained import Trained

REMEMBERED_FILMS = 64


def whole_film(protocol: Protocol, size: int, example: Example) -> Sample:
    """The film fitted into the view undistorted, with its points and its class."""
    film = Film(decode(example.image).pixels)
    matrix = spaces.whole_film(film.shape, size, spaces.ORIENTATIONS[0])
    value = protocol.measure(example.points)[protocol.main_index]
    number = protocol.main.classes.number(value) if protocol.main.classes else 0
    points = spaces.apply(matrix, example.points).astype(np.float32)
    return film.view(matrix, size)[None], points, np.array(number, np.int64)


def train_regression(job: Job, recipe: RegressionRecipe, trainer: Trainer) -> Trained:
    films = FixedViews(job, partial(whole_film, job.protocol, recipe.size))
    start = np.mean([points for _, points, _ in films.kept], axis=0)
    network = RegressionNetwork(recipe, job.protocol, start)
    trainer.fit(network, films.part("regression", job))
    views = [view[None].astype(np.float32) for view, *_ in films.kept[:REMEMBERED_FILMS]]
    with torch.no_grad():
        on_device = (trainer.fabric.to_device(torch.from_numpy(view)) for view in views)
        network.remember([network(view) for view in on_device])
    return Trained({NETWORK_FILE: (network, views[:3])}, start)
