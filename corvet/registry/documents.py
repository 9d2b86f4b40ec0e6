"""Each version's model card and data sheet, which its MLflow run keeps."""

import shutil
import tempfile
from pathlib import Path

from mlflow import MlflowClient

from corvet.errors import CorvetError
from corvet.registry.client import connect
from corvet.registry.records import Version
from corvet.registry.versions import version_folder
from corvet.reports.model_card import PAGES, write_documents
from corvet.study.folder import Study
from corvet.study.lineage import Lineage

FOLDER, LINEAGE_FILE = "documents", "lineage.json"


def log_documents(study: Study, client: MlflowClient, run: str, title: str) -> None:
    """Write the pages from the current answers and the lineage that was first recorded."""
    with tempfile.TemporaryDirectory(dir=study.private) as scratch:
        kept = client.download_artifacts(run, f"{FOLDER}/{LINEAGE_FILE}", scratch)
        origin = Lineage.from_json(Path(kept))
    write_documents(study.reports, title, study.release, origin, study.params.card)
    for name in PAGES:
        client.log_artifact(run, str(study.reports / name), FOLDER)


def copy_out(study: Study, version: Version, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise CorvetError(f"{folder} is not empty. Name a new folder.")
    shutil.copytree(version_folder(study, version), folder, dirs_exist_ok=True)
    with connect(study) as client:
        run = client.get_model_version(study.params.registry.name, str(version.number)).run_id
        client.download_artifacts(str(run), FOLDER, str(folder))
