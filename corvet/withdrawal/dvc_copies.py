"""The copies of stored images that DVC keeps."""

from contextlib import chdir, suppress
from pathlib import Path

from dvc.repo import Repo

from corvet.study.folder import Study
from corvet.util.files import file_digest


def hashes(paths: list[Path]) -> list[str]:
    return [file_digest(path, "md5") for path in paths if path.exists()]


def drop_from_cache(study: Study, objects: list[str]) -> None:
    with chdir(study.root), Repo(str(study.root)) as repo:
        for name in objects:
            with suppress(FileNotFoundError):
                repo.cache.local.delete(name)


def on_remotes(study: Study, objects: list[str]) -> dict[str, int | None]:
    """Count the objects that each remote holds. One that cannot be asked gets None."""
    counts: dict[str, int | None] = {}
    with chdir(study.root), Repo(str(study.root)) as repo:
        for name in repo.config["remote"]:
            counts[name] = None
            with suppress(Exception):  # each kind of storage has errors of its own
                counts[name] = sum(map(repo.cloud.get_remote_odb(name).exists, objects))
    return counts
