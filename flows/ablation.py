"""Run variants of the paper's model as DVC experiments, each in a copy of the study."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

import dvc.api
from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.scm import RevError
from scmrepo.exceptions import SCMError

from corvet.domain.cases import TrainingSet
from corvet.domain.recipe import HeatmapRecipe, Recipe, from_preset
from corvet.errors import BadFileError, CorvetError
from corvet.flows.stage_task import reproduce
from corvet.study.folder import Study
from corvet.study.locks import exclusive
from corvet.training.in_study import fingerprint
from corvet.training.papers.ablations import Variant
from corvet.util.documents import read_yaml
from corvet.util.files import digest, file_digest
from corvet.util.source_hash import code_digest

# Nothing is registered, so no variant can become the candidate.
STAGES = ["prepare", "train", "train_regions", "evaluate"]
PAPERS_MODEL = {"preset": "rvt", "self_training": None} | dict.fromkeys(
    HeatmapRecipe.model_fields.keys() - Recipe.model_fields.keys()
)


class Result(NamedTuple):
    title: str
    experiment: str
    metrics: dict[str, Any] | None  # None where it failed


def ablate(study: Study, variants: list[Variant], say: Callable[[str], None]) -> Iterator[Result]:
    study.check()
    _ensure_git_identity(study)
    with exclusive(study, "run"):
        reproduce(study.root, "train_regions", single_item=False)
        labelled = TrainingSet.load(study.training["points"])
        if not labelled.labels:
            raise CorvetError("The study has too few labels to train on. See `corvet status`.")
        settings = file_digest(study.params_file)
        names = [_name(study, labelled, variant) for variant in variants]
        for n, (variant, name) in enumerate(zip(variants, names, strict=True), 1):
            metrics = _metrics(study, name)
            if metrics is None:
                if file_digest(study.params_file) != settings:
                    raise CorvetError("params.yaml has changed since the start. Run this again.")
                say(f"{n} of {len(variants)}: {variant.title}")
                _run(study, variant, name, say)
                metrics = _metrics(study, name)
            yield Result(variant.title, name, metrics)


def _ensure_git_identity(study: Study) -> None:
    """Supply an author if git has none, since an experiment is a commit."""
    for key, value in (("name", "Corvet"), ("email", "corvet@localhost")):
        asked = subprocess.run(
            ["git", "config", f"user.{key}"], cwd=study.root, capture_output=True
        )
        if not asked.stdout.strip():
            for role in ("AUTHOR", "COMMITTER"):
                os.environ.setdefault(f"GIT_{role}_{key.upper()}", value)


def _recipe(study: Study, variant: Variant) -> Any:
    try:
        return from_preset(read_yaml(study.params_file)["train"] | PAPERS_MODEL | variant.changes)
    except ValueError as error:
        raise BadFileError(study.params_file, f"`train` does not suit rvt: {error}") from None


def _name(study: Study, labelled: TrainingSet, variant: Variant) -> str:
    """Name an experiment by all that decides its figures, so that it is never run twice."""
    recipe = _recipe(study, variant)
    scoring = code_digest("corvet.stages.evaluate"), study.params.evaluate.model_dump_json()
    inputs = digest(fingerprint(study, labelled, recipe), file_digest(study.held_out), *scoring)
    words = "".join(letter if letter.isalnum() else " " for letter in variant.title).split()
    return "-".join([*words, inputs[:8]]).lower()


def _run(study: Study, variant: Variant, name: str, say: Callable[[str], None]) -> None:
    # With params.yaml as it is, DVC keeps a model that the study has trained already.
    is_trained = _recipe(study, variant) == study.params.train
    changes = {} if is_trained else PAPERS_MODEL | variant.changes
    # The experiment's copy holds only what git tracks, and these may not be committed yet.
    needed = [study.lock_file, study.verdict, *study.loss.values()]
    needed.append(study.root / study.params.protocol)
    try:
        with chdir(study.root), Repo(str(study.root)) as repo:
            repo.scm.add([str(path) for path in needed if path.is_file()])
    except (DvcException, SCMError) as error:
        say(f"{variant.title} failed: {error}")
        return
    if not run_experiment(study.root, name, changes):
        say(f"{variant.title} failed: DVC gives the reason above.")


def run_experiment(root: Path, name: str, changes: dict[str, object]) -> bool:
    """Run `dvc exp run` with these changes to `train`, and return whether it succeeded.

    DVC ignores Ctrl-C while a stage runs. It gets its own process so that this one still hears it.
    """
    command = [sys.executable, "-P", "-m", "dvc", "exp", "run", "--temp", "--name", name]
    for key, value in changes.items():
        command += ["--set-param", f"++train.{key}={json.dumps(value)}"]
    command += ["--single-item", *STAGES]
    process = subprocess.Popen(command, cwd=root, stdout=subprocess.DEVNULL)
    try:
        return process.wait() == 0
    except KeyboardInterrupt:
        process.wait()  # Ctrl-C has stopped the stage too, and DVC now removes its copy
        raise


def copy_models(study: Study, results: list[Result], folder: Path) -> None:
    for name in (result.experiment for result in results if result.metrics):
        files = dvc.api.DVCFileSystem(str(study.root), rev=name)
        files.get("models/release/", f"{folder / name}/", recursive=True)


def _metrics(study: Study, name: str) -> dict[str, Any] | None:
    try:
        return dict(json.loads(dvc.api.read("reports/metrics.json", str(study.root), rev=name)))
    except RevError:
        return None
