"""The copies that DVC keeps of a patient's films, and of the records and reports about them."""

import json
import re
from collections.abc import Collection
from contextlib import chdir, suppress
from pathlib import Path

from dvc.repo import Repo

from corvet.study.folder import Study
from corvet.util.files import file_digest

PNG = b"\x89PNG"


def film_hashes(study: Study, images: Collection[str]) -> list[str]:
    return [file_digest(path, "md5") for path in map(study.image, images) if path.exists()]


def drop_from_cache(study: Study, images: Collection[str]) -> None:
    """Remove every cached picture of these films, and each earlier record that names one."""
    if not images:
        return
    names_one = re.compile("|".join(images).encode()).search
    with chdir(study.root), Repo(str(study.root)) as repo:
        cache, doomed = repo.cache.local, set(film_hashes(study, images))
        for name in cache.all():
            with Path(cache.oid_to_path(name)).open("rb") as file:
                content = b"" if file.peek(len(PNG)).startswith(PNG) else file.read()
            if not names_one(content):
                continue
            doomed.add(name)
            for entry in json.loads(content) if name.endswith(".dir") else ():
                if names_one(entry["relpath"].encode()):
                    doomed.add(entry["md5"])
        for name in doomed:
            with suppress(FileNotFoundError):
                cache.delete(name)


def drop_weights(study: Study, model: Path) -> None:
    with chdir(study.root), Repo(str(study.root)) as repo:
        for path in model.rglob("*.onnx"):
            with suppress(FileNotFoundError):
                repo.cache.local.delete(file_digest(path, "md5"))


def on_remotes(study: Study, objects: list[str]) -> dict[str, int | None]:
    """Count the objects that each remote holds. One that cannot be asked gets None."""
    counts: dict[str, int | None] = {}
    with chdir(study.root), Repo(str(study.root)) as repo:
        for name in repo.config["remote"]:
            counts[name] = None
            with suppress(Exception):  # each kind of storage has errors of its own
                counts[name] = sum(map(repo.cloud.get_remote_odb(name).exists, objects))
    return counts
