"""Record a release as an MLflow run and a model version, once."""

import subprocess
from importlib.metadata import version as installed
from pathlib import Path

import mlflow
from mlflow import MlflowClient
from mlflow.models.model import ModelInfo

import corvet
from corvet.evaluation.results import EVALUATION_FILE, PART_PREFIXES, Evaluation, release_metrics
from corvet.files import digest, file_digest, folder_digest
from corvet.learn.history import HISTORY_FILE, History
from corvet.measure.card import ModelCard, part_folders
from corvet.registry.client import RELEASE, connect, experiment
from corvet.registry.epochs import log_epochs
from corvet.registry.records import FINGERPRINT_TAG, Registration
from corvet.study.folder import Study

# What measuring needs. Corvet's own code travels with the model.
REQUIREMENTS = (
    "contourpy",
    "mlflow",
    "numpy",
    "onnxruntime",
    "opencv-python-headless",
    "pillow",
    "pydantic",
    "pydicom",
    "pyjpegls",
    "pylibjpeg",
    "pylibjpeg-libjpeg",
    "pylibjpeg-openjpeg",
    "ruamel.yaml",
)


def register(study: Study) -> Registration:
    name, fingerprint = study.params.registry.name, folder_digest(study.release)
    with connect(study) as client:
        query = f"name = '{name}' and tags.{FINGERPRINT_TAG} = '{fingerprint}'"
        known = client.search_model_versions(query)
        version = int(known[0].version) if known else _create(study, client, name, fingerprint)
        client.set_registered_model_alias(name, "candidate", str(version))
    return Registration(skipped=False, name=name, version=version, fingerprint=fingerprint)


def _create(study: Study, client: MlflowClient, name: str, fingerprint: str) -> int:
    card = ModelCard.load(study.release)
    evaluation = Evaluation.from_json(study.release / EVALUATION_FILE)
    parts = list(zip(PART_PREFIXES, part_folders(study.release), strict=False))
    tags = {
        FINGERPRINT_TAG: fingerprint,
        "synthetic": str(evaluation.synthetic).lower(),
        **{
            f"{prefix}audit": Evaluation.from_json(folder / EVALUATION_FILE).audit.outcome
            for prefix, folder in parts
        },
        "protocol": card.protocol.name,
        "data_hash": digest(*map(file_digest, (*study.training.values(), study.held_out))),
        "corvet_version": corvet.__version__,
        **_git_tags(study.root),
    }
    with mlflow.start_run(experiment_id=experiment(study, client), tags=tags) as run:
        mlflow.log_params(_settings(study))
        mlflow.log_metrics(release_metrics(study.release))
        for prefix, folder in parts:
            log_epochs(client, run.info.run_id, History.load(folder / HISTORY_FILE).epochs, prefix)
        mlflow.log_artifacts(str(study.evaluation), "report")
        for path in (study.params_file, study.lock_file):
            mlflow.log_artifact(str(path), "study")
        logged = _log_model(study)
    if not client.search_registered_models(f"name = '{name}'"):
        client.create_registered_model(name, description="A research tool; not for diagnosis.")
    created = client.create_model_version(
        name, logged.model_uri, run.info.run_id, tags=tags, model_id=logged.model_id
    )
    return int(created.version)


def _settings(study: Study) -> dict[str, object]:
    sections = study.params.model_dump(mode="json", by_alias=True)
    protocol = sections.pop("protocol")
    return {"protocol": protocol} | {
        f"{section}.{key}": value
        for section, settings in sections.items()
        for key, value in settings.items()
    }


def _log_model(study: Study) -> ModelInfo:
    logged: ModelInfo = mlflow.pyfunc.log_model(
        name="model",
        python_model=str(Path(__file__).with_name("pyfunc.py")),
        artifacts={RELEASE: str(study.release)},
        code_paths=[str(Path(corvet.__file__).parent)],
        pip_requirements=[f"{name}=={installed(name)}" for name in REQUIREMENTS],
    )
    return logged


def _git_tags(root: Path) -> dict[str, str]:
    def git(*arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True)
        return done.stdout.strip() if done.returncode == 0 else ""

    commit = git("rev-parse", "HEAD") or "none"
    # dvc.lock is left out: the run that is being registered has only just written it.
    edited = git("status", "--porcelain", "--", "*.yaml", "*.py")
    return {
        "git_commit": commit,
        "mlflow.source.git.commit": commit,
        "git_dirty": str(bool(edited)).lower(),
    }
