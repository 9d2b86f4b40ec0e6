"""The two places where Corvet uses the tables of a study's own MLflow database directly.

MLflow does not promise to keep these tables, so pyproject.toml holds it to one minor version.
A file of our own would not do. It would miss a version that someone deletes on MLflow's page,
and MLflow takes seconds to load, which `predict` and `status` cannot spare. MLflow also has no
call that mends the absolute paths of a study that has moved.
"""

import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from corvet.registry.records import Listing
from corvet.study.folder import Study

# The columns in which MLflow keeps absolute paths.
LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def database(study: Study) -> Path:
    return study.root / "mlflow.db"


def artifact_root(study: Study) -> str:
    return (study.root / "mlruns" / "artifacts").as_uri()


def read_versions(study: Study) -> Listing:
    name = (study.params.registry.name,)
    tags = defaultdict[int, dict[str, str]](dict)
    query = """
        SELECT version, key, value FROM model_version_tags JOIN model_versions USING (name, version)
        WHERE name = ? AND current_stage != 'Deleted_Internal'
    """
    with closing(sqlite3.connect(database(study), timeout=30)) as registry:
        for number, key, value in registry.execute(query, name):
            tags[number][key] = value
        query = "SELECT alias, version FROM registered_model_aliases WHERE name = ?"
        return tags, dict(registry.execute(query, name))


def follow_move(study: Study) -> None:
    """Repoint a moved or copied study's paths, or it would read and write the old folder."""
    here = artifact_root(study)
    with closing(sqlite3.connect(database(study), timeout=30)) as registry, registry:
        query = "SELECT artifact_location FROM experiments WHERE artifact_location LIKE ?"
        for (old,) in set(registry.execute(query, ("file:%/mlruns/artifacts",))) - {(here,)}:
            for table, column in LOCATIONS.items():
                update = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                registry.execute(update, (old, here))
