"""Train on a study's stored images. torch is imported late, as most runs have nothing to learn."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from corvet.domain.cases import TrainingSet
from corvet.domain.read import Drawing, in_order
from corvet.domain.recipe import AnyRecipe, RegressionRecipe, UnetRecipe, from_preset
from corvet.errors import BadFileError
from corvet.study.folder import Study
from corvet.study.starter_use import starter_digest, uses_starter
from corvet.training.history import Epoch
from corvet.training.job import Example, Job
from corvet.util.files import digest, write_atomically


def _network(recipe: AnyRecipe) -> dict[str, object]:
    return recipe.model_dump(include={"encoder", "frozen", "zoom_encoder"})


TESTED = [_network(from_preset({"preset": preset})) for preset in ("heatmap", "few_shot")]

# A trial takes seconds to export, and these settings cannot change its outcome.
TRAINING_ONLY = {"epochs", "min_steps", "learning_rate", "weight_decay", "patience", "seed"}


def check_recipe(study: Study, recipe: AnyRecipe) -> None:
    """Refuse a recipe that cannot work, and try an unfamiliar network or hardware once."""
    protocol = study.protocol.only(recipe.kind)
    classless = not protocol.main.classes
    if isinstance(recipe, RegressionRecipe) and recipe.loss != "mse" and classless:
        reason = f"`loss: {recipe.loss}` needs classes, and the protocol has none. Use `loss: mse`"
        raise BadFileError(study.params_file, reason)
    known = isinstance(recipe, UnetRecipe) or _network(recipe) in TESTED
    usual = known and recipe.device != "cuda" and recipe.workers == 1
    tried = study.private / "recipes" / digest(recipe.model_dump_json(exclude=TRAINING_ONLY))
    if not usual and not tried.exists():
        sys.stderr.write(f"prepare: trying {recipe.encoder} once, before any work\n")
        from corvet.training.trial import try_recipe

        try_recipe(recipe, protocol)
        write_atomically(tried, b"")


def fingerprint(study: Study, labelled: TrainingSet, recipe: AnyRecipe) -> str:
    """Hash all that decides which model training gives."""
    protocol = study.protocol.only(recipe.kind)
    inputs = (part.model_dump_json() for part in (recipe, protocol, labelled))
    return digest(study.code_digest("corvet.training.train"), *inputs, starter_digest(study))


def learn(
    study: Study,
    labelled: TrainingSet,
    recipe: AnyRecipe,
    folder: Path,
    *,
    name: str,
    on_epoch: Callable[[Epoch], None] | None = None,
) -> None:
    from corvet.training.train import train

    protocol = study.protocol.only(recipe.kind)

    def examples(labels: dict[str, Drawing]) -> list[Example]:
        return [
            Example(
                study.image(image),
                in_order(drawing.points, protocol),
                tuple(np.array(drawing.regions[region]) for region in protocol.regions),
            )
            for image, drawing in labels.items()
        ]

    train(
        Job(
            recipe=recipe,
            protocol=protocol,
            examples=examples(labelled.labels),
            validation=examples(labelled.validation),
            unread=[study.image(image) for image in labelled.unread],
            starter=study.starter if uses_starter(study, recipe) else None,
            synthetic=labelled.synthetic,
            folder=folder,
            checkpoints=study.private / "checkpoints" / name,
            fingerprint=fingerprint(study, labelled, recipe),
            on_epoch=on_epoch,
        )
    )
