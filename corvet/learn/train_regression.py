"""Train as Li & Zhang do: on whole films, with no augmentation."""

import numpy as np
import torch
from torch.utils.data import Dataset

from corvet.images import spaces
from corvet.images.decode import decode
from corvet.images.film import Film
from corvet.learn.job import Example, Job
from corvet.learn.loop import Part, Sample, Trainer
from corvet.learn.regression import RegressionNetwork
from corvet.learn.samples import KEPT_FILMS, shuffled
from corvet.learn.trained import Trained
from corvet.measure.card import NETWORK_FILE
from corvet.parallel import in_parallel
from corvet.protocol.model import Protocol
from corvet.recipe import RegressionRecipe

REMEMBERED_FILMS = 64


class WholeFilms(Dataset[Sample]):
    """Each film fitted into the view undistorted, with its points and its class."""

    def __init__(self, examples: list[Example], protocol: Protocol, recipe: RegressionRecipe):
        self._examples, self._protocol, self._size = examples, protocol, recipe.size
        self._seed = recipe.seed
        self.kept = list(in_parallel(self.draw, examples[:KEPT_FILMS]))

    def __getitem__(self, number: int) -> Sample:
        n = shuffled(number, len(self._examples), self._seed)
        return self.kept[n] if n < KEPT_FILMS else self.draw(self._examples[n])

    def draw(self, example: Example) -> Sample:
        film, protocol = Film(decode(example.image).pixels), self._protocol
        matrix = spaces.whole_film(film.shape, self._size, spaces.ORIENTATIONS[0])
        value = protocol.measure(example.points)[protocol.main_index]
        number = protocol.main.classes.number(value) if protocol.main.classes else 0
        points = spaces.apply(matrix, example.points).astype(np.float32)
        return film.view(matrix, self._size)[None], points, np.array(number, np.int64)


def train_regression(job: Job, recipe: RegressionRecipe, trainer: Trainer) -> Trained:
    films, count = WholeFilms(job.examples, job.protocol, recipe), len(job.examples)
    start = np.mean([points for _, points, _ in films.kept], axis=0)
    network = RegressionNetwork(recipe, job.protocol, start)
    part = Part(
        name="regression",
        samples=films,
        validation=list(in_parallel(films.draw, job.validation)),
        steps=recipe.steps(count),
        epoch_steps=recipe.epoch_steps(count),
        batch=recipe.batch,
        learning_rate=recipe.learning_rate,
    )
    trainer.fit(network, part)
    views = [view[None].astype(np.float32) for view, *_ in films.kept[:REMEMBERED_FILMS]]
    with torch.no_grad():
        on_device = (trainer.fabric.to_device(torch.from_numpy(view)) for view in views)
        network.remember([network(view) for view in on_device])
    return Trained({NETWORK_FILE: (network, views[:3])}, start)
