"""Connect to MLflow: the study's own SQLite file, or the server in MLFLOW_TRACKING_URI."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mlflow
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from corvet.errors import CorvetError, TransientError
from corvet.registry.database import artifact_root, database, follow_move
from corvet.registry.records import Listing, Version, remote_address
from corvet.study.folder import Study

RELEASE = "release"  # the released folder's name among a version's artifacts


@contextmanager
def connect(study: Study) -> Iterator[MlflowClient]:
    logging.getLogger("mlflow").setLevel(logging.ERROR)
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # the default waits for minutes
    remote = remote_address()
    if not remote:
        _make_database(study)
        follow_move(study)
    mlflow.set_tracking_uri(remote or f"sqlite:///{database(study)}")
    if not remote:
        os.environ.pop("MLFLOW_TRACKING_URI", None)  # MLflow set it; it would pass for a remote
    try:
        yield MlflowClient()
    except MlflowException as error:
        fix = "Check MLFLOW_TRACKING_URI and the server" if remote else f"Check {database(study)}"
        away = remote and error.error_code in ("INTERNAL_ERROR", "TEMPORARILY_UNAVAILABLE")
        raise (TransientError if away else CorvetError)(
            f"MLflow failed: {error.message}\n{fix}."
        ) from None


def _make_database(study: Study) -> None:
    """Build the database under another name first, as MLflow cannot open a half-made one."""
    if database(study).exists():
        return
    with tempfile.TemporaryDirectory(dir=study.private) as scratch:
        draft = Path(scratch) / "draft.db"
        SqlAlchemyStore(f"sqlite:///{draft}", artifact_root(study)).engine.dispose()
        if not database(study).exists():  # another process may have been first
            draft.rename(database(study))


def server_arguments(study: Study) -> list[str]:
    """Return the arguments with which `mlflow` shows the study's own registry."""
    with connect(study):
        os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    store = ["--backend-store-uri", f"sqlite:///{database(study)}"]
    return ["server", "--workers", "1", "--no-serve-artifacts", *store]


def experiment(study: Study, client: MlflowClient) -> str:
    name = study.params.registry.name
    if existing := client.get_experiment_by_name(name):
        return str(existing.experiment_id)
    return client.create_experiment(name, None if remote_address() else artifact_root(study))


def ask_for_versions(study: Study) -> Listing:
    query = f"name = '{study.params.registry.name}'"
    with connect(study) as client:
        models = client.search_registered_models(query)
        versions = client.search_model_versions(query)
    aliases = {alias: int(number) for model in models for alias, number in model.aliases.items()}
    return {int(version.version): version.tags for version in versions}, aliases


def download(study: Study, version: Version, folder: Path) -> Path:
    with connect(study):
        address = f"models:/{study.params.registry.name}/{version.number}"
        saved = mlflow.artifacts.download_artifacts(address, dst_path=str(folder))
    return Path(saved) / "artifacts" / RELEASE
