"""Run variants of the paper's model as DVC experiments, each in a copy of the study."""

import json
from collections.abc import Callable, Iterator
from contextlib import chdir
from typing import Any, NamedTuple

import dvc.api
from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.scm import RevError

from corvet.documents import read_yaml
from corvet.errors import BadFileError, CorvetError
from corvet.files import digest, file_digest
from corvet.flows.stage_task import reproduce
from corvet.learn.ablations import Variant
from corvet.learn.recipe import HeatmapRecipe, Recipe, from_preset
from corvet.source_hash import code_digest
from corvet.study.cases import TrainingSet
from corvet.study.folder import Study
from corvet.study.learning import fingerprint
from corvet.study.locks import exclusive

# Nothing is registered, so no variant can become the candidate.
STAGES = ["prepare", "train", "evaluate"]
PAPERS_MODEL = {"preset": "rvt", "self_training": None} | dict.fromkeys(
    HeatmapRecipe.model_fields.keys() - Recipe.model_fields.keys()
)


class Result(NamedTuple):
    title: str
    experiment: str
    metrics: dict[str, Any] | None  # None where it failed


def ablate(study: Study, variants: list[Variant], say: Callable[[str], None]) -> Iterator[Result]:
    study.check()
    with exclusive(study, "run"):
        reproduce(study.root, "split", single_item=False)
        labelled = TrainingSet.load(study.training)
        if not labelled.points:
            raise CorvetError("The study has too few labels to train on. See `corvet status`.")
        names = [_name(study, labelled, variant) for variant in variants]
        for n, (variant, name) in enumerate(zip(variants, names, strict=True), 1):
            if (metrics := _metrics(study, name)) is None:
                say(f"{n} of {len(variants)}: {variant.title}")
                _run(study, variant, name, say)
                metrics = _metrics(study, name)
            yield Result(variant.title, name, metrics)


def _name(study: Study, labelled: TrainingSet, variant: Variant) -> str:
    """The same wherever the figures would be, so that a finished experiment is not run again."""
    try:
        recipe = from_preset(read_yaml(study.params_file)["train"] | PAPERS_MODEL | variant.changes)
    except ValueError as error:
        raise BadFileError(study.params_file, f"`train` does not suit rvt: {error}") from None
    scoring = code_digest("corvet.stages.evaluate"), study.params.evaluate.model_dump_json()
    inputs = digest(fingerprint(study, labelled, recipe), file_digest(study.held_out), *scoring)
    words = "".join(letter if letter.isalnum() else " " for letter in variant.title).split()
    return "-".join([*words, inputs[:8]]).lower()


def _run(study: Study, variant: Variant, name: str, say: Callable[[str], None]) -> None:
    changes = PAPERS_MODEL | variant.changes
    try:
        with chdir(study.root), Repo(str(study.root)) as repo:
            # The copy holds only what git tracks, and these may not be committed yet.
            repo.scm.add([str(study.lock_file), str(study.verdict)])
            repo.experiments.run(
                targets=STAGES,
                single_item=True,
                params=[f"++train.{key}={json.dumps(value)}" for key, value in changes.items()],
                name=name,
                tmp_dir=True,
            )
    except DvcException as error:
        say(f"{variant.title} failed: {error}")


def _metrics(study: Study, name: str) -> dict[str, Any] | None:
    try:
        return dict(json.loads(dvc.api.read("reports/metrics.json", str(study.root), rev=name)))
    except RevError:
        return None
