"""Record a release as an MLflow run and a model version, once."""

import shutil
import tempfile
from importlib.metadata import version as installed
from pathlib import Path

import mlflow
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.models.model import ModelInfo

import corvet
from corvet.evaluation.results import evaluations, release_metrics
from corvet.inference.card import ModelCard, part_folders
from corvet.registry.client import RELEASE, connect, experiment
from corvet.registry.deletion import REPORT
from corvet.registry.documents import FOLDER, LINEAGE_FILE, log_documents
from corvet.registry.epochs import log_epochs
from corvet.registry.records import FINGERPRINT_TAG, Registration
from corvet.study.folder import Study
from corvet.study.lineage import lineage
from corvet.training.history import HISTORY_FILE, History
from corvet.util.files import digest, file_digest, folder_digest

# What measuring needs. Corvet's own code travels with the model.
REQUIREMENTS = (
    "contourpy",
    "imagecodecs",
    "mlflow",
    "numpy",
    "onnxruntime",
    "opencv-python-headless",
    "pillow",
    "pydantic",
    "pydicom",
    "pylibjpeg",
    "pylibjpeg-libjpeg",
    "pylibjpeg-openjpeg",
    "ruamel.yaml",
)


def register(study: Study) -> Registration:
    name = study.params.registry.name
    fingerprint = folder_digest(study.release)
    with connect(study) as client:
        query = f"name = '{name}' and tags.{FINGERPRINT_TAG} = '{fingerprint}'"
        (version, *_) = client.search_model_versions(query) or [_create(study, client, fingerprint)]
        log_documents(study, client, str(version.run_id), f"{name}, version {version.version}")
        client.set_registered_model_alias(name, "candidate", str(version.version))
    number = int(version.version)
    return Registration(skipped=False, name=name, version=number, fingerprint=fingerprint)


def _create(study: Study, client: MlflowClient, fingerprint: str) -> ModelVersion:
    name = study.params.registry.name
    origin = lineage(study)
    metrics = release_metrics(study.release)
    parts = evaluations(study.release)
    tags = {
        FINGERPRINT_TAG: fingerprint,
        "synthetic": str(parts[""].synthetic).lower(),
        **{f"{prefix}audit": part.audit.outcome for prefix, part in parts.items()},
        "protocol": ModelCard.load(study.release).protocol.name,
        "data_hash": digest(*map(file_digest, (*study.training.values(), study.held_out))),
        "weights": digest(*map(file_digest, sorted(study.release.rglob("*.onnx")))),
        "corvet_version": origin.corvet_version,
        "git_commit": origin.commit,
        "mlflow.source.git.commit": origin.commit,
        "git_dirty": str(origin.dirty).lower(),
    }
    if "test_mae" in metrics:
        tags["test_mae"] = f"{metrics['test_mae']:.3g}"
    with mlflow.start_run(experiment_id=experiment(study, client), tags=tags) as run:
        mlflow.log_params(origin.params)
        mlflow.log_metrics(metrics)
        for prefix, folder in zip(parts, part_folders(study.release), strict=True):
            log_epochs(client, run.info.run_id, History.load(folder / HISTORY_FILE).epochs, prefix)
        mlflow.log_artifacts(str(study.evaluation), REPORT)
        mlflow.log_text(origin.model_dump_json(indent=1), f"{FOLDER}/{LINEAGE_FILE}")
        for path in (study.params_file, study.lock_file):
            mlflow.log_artifact(str(path), "study")
        logged = _log_model(study)
    if not client.search_registered_models(f"name = '{name}'"):
        client.create_registered_model(name, description="A research tool; not for diagnosis.")
    return client.create_model_version(
        name, logged.model_uri, run.info.run_id, tags=tags, model_id=logged.model_id
    )


def _log_model(study: Study) -> ModelInfo:
    with tempfile.TemporaryDirectory() as scratch:
        # A release holds what it needs of the starter, whose weights would double each version.
        unused = shutil.ignore_patterns("starter_model", "training", "__pycache__")
        code = Path(scratch) / "corvet"
        shutil.copytree(Path(corvet.__file__).parent, code, ignore=unused)
        logged: ModelInfo = mlflow.pyfunc.log_model(
            name="model",
            python_model=str(Path(__file__).with_name("pyfunc.py")),
            artifacts={RELEASE: str(study.release)},
            code_paths=[str(code)],
            pip_requirements=[f"{name}=={installed(name)}" for name in REQUIREMENTS],
        )
    return logged
