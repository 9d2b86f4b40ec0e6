"""Train on a study's stored images. torch is imported late, as most runs have nothing to learn."""

from pathlib import Path

from corvet.files import digest, write_atomically
from corvet.labels.reads import in_order
from corvet.learn.recipe import Recipe
from corvet.source_hash import code_digest
from corvet.study.cases import TrainingSet
from corvet.study.folder import Study

TESTED_ENCODER = "mobilenetv3_large_100.ra_in1k"


def check_recipe(study: Study, recipe: Recipe) -> None:
    """Try an unfamiliar encoder or device, once."""
    tried = study.private / "recipes" / digest(recipe.model_dump_json())
    if (recipe.encoder != TESTED_ENCODER or recipe.device == "cuda") and not tried.exists():
        from corvet.learn.trial import try_recipe

        try_recipe(recipe)
        write_atomically(tried, b"")


def fingerprint(study: Study, labelled: TrainingSet, recipe: Recipe) -> str:
    """The same wherever training would give the same model."""
    inputs = (part.model_dump_json() for part in (recipe, study.protocol, labelled))
    return digest(code_digest("corvet.learn.train"), *inputs)


def learn(study: Study, labelled: TrainingSet, recipe: Recipe, folder: Path) -> list[float]:
    from corvet.learn.checkpoint import Checkpoint
    from corvet.learn.samples import Example
    from corvet.learn.train import train

    examples = [
        Example(study.image(image), in_order(points, study.protocol))
        for image, points in labelled.points.items()
    ]
    saved = study.private / "checkpoints" / f"{folder.name}.pt"
    return train(
        examples,
        study.protocol,
        recipe,
        folder,
        synthetic=labelled.synthetic,
        checkpoint=Checkpoint(saved, fingerprint(study, labelled, recipe)),
    )
