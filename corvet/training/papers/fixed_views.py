"""The papers' samples: one view of each film, with no augmentation."""

from collections.abc import Callable

from torch.utils.data import Dataset

from corvet.training.data.samples import KEPT_FILMS, shuffled
from corvet.training.job import Example, Job
from corvet.training.loop import Part, Sample
from corvet.util.parallel import in_parallel


class FixedViews(Dataset[Sample]):
    def __init__(self, job: Job, draw: Callable[[Example], Sample]) -> None:
        self._examples, self._seed, self._draw = job.examples, job.recipe.seed, draw
        self.kept = list(in_parallel(draw, job.examples[:KEPT_FILMS]))

    def __getitem__(self, number: int) -> Sample:
        n = shuffled(number, len(self._examples), self._seed)
        return self.kept[n] if n < KEPT_FILMS else self._draw(self._examples[n])

    def part(self, name: str, job: Job) -> Part:
        recipe, count = job.recipe, len(self._examples)
        return Part(
            name=name,
            samples=self,
            validation=list(in_parallel(self._draw, job.validation)),
            steps=recipe.steps(count),
            epoch_steps=recipe.epoch_steps(count),
            batch=recipe.batch,
            learning_rate=recipe.learning_rate,
        )
