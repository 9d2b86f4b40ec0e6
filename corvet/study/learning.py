"""Train on a study's stored images."""

from pathlib import Path

from corvet.labels.reads import in_order
from corvet.learn.recipe import Recipe
from corvet.study.cases import TrainingSet
from corvet.study.folder import Study


def learn(study: Study, labelled: TrainingSet, recipe: Recipe, folder: Path) -> list[float]:
    # Imported late, so that a run with nothing to learn never loads torch.
    from corvet.learn.samples import Example
    from corvet.learn.train import train

    examples = [
        Example(study.image(image), in_order(points, study.protocol))
        for image, points in labelled.points.items()
    ]
    return train(examples, study.protocol, recipe, folder, synthetic=labelled.synthetic)
