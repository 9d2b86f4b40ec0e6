"""Look registered versions up, and fetch their folders."""

import shutil
import tempfile
from pathlib import Path

from corvet.errors import CorvetError
from corvet.registry.database import database, read_versions
from corvet.registry.records import FINGERPRINT_TAG, Registration, Version, remote_address
from corvet.study.folder import Study
from corvet.util.files import folder_digest


def all_versions(study: Study) -> list[Version]:
    """List the versions that Corvet registered, oldest first."""
    if remote_address():
        from corvet.registry.client import ask_for_versions

        tags, aliases = ask_for_versions(study)
    else:
        tags, aliases = read_versions(study) if database(study).exists() else ({}, {})
    versions = []
    for number in sorted(tags):
        mark = tags[number].get(FINGERPRINT_TAG, "")
        if mark.isalnum():
            names = tuple(sorted(alias for alias in aliases if aliases[alias] == number))
            versions.append(Version(number, mark, names, tags[number]))
    return versions


def find_version(study: Study, reference: str) -> Version | None:
    """`reference` is an alias or a version number."""
    for version in all_versions(study):
        if reference in (str(version.number), *version.aliases):
            return version
    return None


def is_lost(study: Study) -> bool:
    """Whether the embedded registry's candidate is not the one on record, as in a clone."""
    recorded = Registration.load(study.registration)
    if recorded.skipped or remote_address():
        return False
    candidate = find_version(study, "candidate")
    return not candidate or candidate[:2] != (recorded.version, recorded.fingerprint)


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
