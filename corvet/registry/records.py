"""Look versions up. The embedded registry is read directly, as MLflow takes seconds to load."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from corvet.documents import Record
from corvet.errors import CorvetError
from corvet.files import folder_digest
from corvet.study.folder import Study

FINGERPRINT_TAG = "fingerprint"
ALIASES = ("champion", "candidate")


class Registration(Record):
    skipped: bool = True
    name: str | None = None
    version: int | None = None
    fingerprint: str | None = None


class Version(NamedTuple):
    number: int
    fingerprint: str


def remote_address() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def database(study: Study) -> Path:
    return study.root / "mlflow.db"


def find_version(study: Study, reference: str) -> Version | None:
    """`reference` is an alias or a version number."""
    if remote_address():
        from corvet.registry.client import ask_for_version

        return ask_for_version(study, reference)
    if not database(study).exists():
        return None
    query = """
        SELECT version, value FROM model_version_tags WHERE name = :name AND key = :tag AND (
            CAST(version AS TEXT) = :reference OR version IN (
                SELECT version FROM registered_model_aliases
                WHERE name = :name AND alias = :reference))
        AND version IN (
            SELECT version FROM model_versions
            WHERE name = :name AND current_stage != 'Deleted_Internal')
    """
    values = {"name": study.params.registry.name, "tag": FINGERPRINT_TAG, "reference": reference}
    with closing(sqlite3.connect(database(study), timeout=30)) as registry:
        row = registry.execute(query, values).fetchone()
    return Version(*row) if row else None


def is_lost(study: Study) -> bool:
    """Whether the embedded registry lacks the registration on record, as in a clone."""
    recorded = Registration.load(study.registration)
    if recorded.skipped or remote_address():
        return False
    return find_version(study, str(recorded.version)) != (recorded.version, recorded.fingerprint)


def require_version(study: Study, reference: str) -> Version:
    if version := find_version(study, reference):
        return version
    if reference == "champion" and find_version(study, "candidate"):
        raise CorvetError(
            "No model has been promoted yet. Use `corvet promote`, or try `--model candidate`."
        )
    raise CorvetError(f"The study has no registered model {reference!r}. See `corvet status`.")


def version_folder(study: Study, version: Version) -> Path:
    """A version's released folder, fetched once and checked against its fingerprint."""
    folder = study.private / "models" / version.fingerprint
    if folder.is_dir() and folder_digest(folder) == version.fingerprint:
        return folder
    with tempfile.TemporaryDirectory(dir=study.private) as scratch:
        if study.release.is_dir() and folder_digest(study.release) == version.fingerprint:
            fetched = shutil.copytree(study.release, Path(scratch) / "release")
        else:
            from corvet.registry.client import download

            fetched = download(study, version, Path(scratch))
        if folder_digest(fetched) != version.fingerprint:
            raise CorvetError(
                f"The files of version {version.number} are not those that were registered. "
                "Restore MLflow's artifacts from a backup."
            )
        if folder.is_dir() and folder_digest(folder) != version.fingerprint:
            shutil.rmtree(folder)
        folder.parent.mkdir(exist_ok=True)
        if not folder.exists():  # another process may have been first
            fetched.rename(folder)
    return folder
