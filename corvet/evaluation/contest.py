"""Compare two released models on the test patients that neither has learnt from."""

from pathlib import Path

import numpy as np

from corvet.domain.label import Label
from corvet.domain.protocol import Kind
from corvet.domain.task import Task
from corvet.inference.card import learnt_images
from corvet.inference.model import Model
from corvet.inference.prediction import Prediction
from corvet.io.images.decode import decode
from corvet.stats.bootstrap import mean_by_patient
from corvet.study.folder import Study
from corvet.study.records import load_cohort
from corvet.util.documents import Document
from corvet.util.parallel import spread

LEVEL = 0.9  # so that each end is a one-sided 95% bound


class Contest(Document):
    """A comparison on one task's main index. A refused film counts as off by `refusal_cost`."""

    index: str
    patients: int
    refusal_cost: float
    errors: tuple[float, float] | None = None  # each model's mean
    difference: tuple[float, float] | None = None  # the bounds of the first's minus the second's


def contests(study: Study, first: Path, second: Path) -> dict[Kind, Contest]:
    """Compare the models on each task that the second one measures."""
    models = Model(first), Model(second)
    cohort = load_cohort(study)
    inherited = [
        film for m in models for part in m.parts for film in part.card.training.starter_films
    ]
    learnt = cohort.same_dogs_as(learnt_images(first) | learnt_images(second), inherited)
    cases = {
        task: {
            image: label
            for image, label in cohort.references(task.kind).items()
            if cohort.split_of(image) == "test" and image not in learnt and not label.disputed
        }
        for task in Task.all_of(models[1].protocol)
    }

    def measure(image: str) -> list[Prediction]:
        pixels = decode(study.image(image)).pixels
        return [model.measure(pixels) for model in models]

    images = sorted(set().union(*cases.values()))
    answers = dict(zip(images, spread(measure, images, "Comparing"), strict=True))
    results = {}
    for task, labels in cases.items():
        name = task.protocol.main_index
        cost = study.params.promote.error_limit(task.protocol) or 0
        errors = np.array([[_error(a, labels[i], name, cost) for a in answers[i]] for i in labels])
        owners = [cohort.radiographs[image].patient for image in labels]
        results[task.kind] = Contest(
            index=name,
            patients=len(set(owners)),
            refusal_cost=cost,
            errors=(errors[:, 0].mean(), errors[:, 1].mean()) if labels else None,
            difference=mean_by_patient(errors @ [1, -1], owners, LEVEL) if labels else None,
        )
    return results


def _error(answer: Prediction, label: Label, index: str, cost: float) -> float:
    return abs(answer.indices[index] - label.indices[index]) if index in answer.indices else cost
