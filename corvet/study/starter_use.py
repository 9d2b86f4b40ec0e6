"""How far a study's models rest on the starter."""

from functools import lru_cache
from pathlib import Path

from corvet.domain.protocol import Kind
from corvet.domain.recipe import AnyRecipe, HeatmapRecipe
from corvet.inference.starter import load_starter
from corvet.study.folder import Study
from corvet.study.inbox_file import signature
from corvet.util.files import folder_digest, walk


def uses_starter(study: Study, recipe: AnyRecipe) -> bool:
    """For its weights or its disc finder. The papers' models take neither."""
    if not isinstance(recipe, HeatmapRecipe):
        return False
    return recipe.from_starter or study.protocol.spine is not None


def starter_digest(study: Study) -> str:
    if not (study.protocol.starter or study.protocol.spine):
        return ""
    return _digest(study.starter, tuple(map(signature, walk(study.starter))))


@lru_cache(maxsize=1)
def _digest(folder: Path, signatures: tuple[str, ...]) -> str:
    return folder_digest(folder)


def starter_films(study: Study, kinds: list[Kind]) -> list[str]:
    """The perceptual hashes of films that cannot judge a release of these kinds of label."""
    if any(uses_starter(study, study.params.recipe(kind)) for kind in kinds):
        return load_starter(study.starter).training.starter_films
    return []
