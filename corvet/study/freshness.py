"""Read dvc.lock. DVC's own status is slow to start, and fails during a run."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from corvet.study.folder import Study
from corvet.util.documents import read_yaml
from corvet.util.files import file_digest


def recorded(study: Study) -> dict[str, dict[str, Any]]:
    return (
        _parsed(study.lock_file, file_digest(study.lock_file)) if study.lock_file.exists() else {}
    )


@lru_cache(maxsize=1)
def _parsed(path: Path, content: str) -> dict[str, dict[str, Any]]:
    """A stage whose entry was cut short, as by a full disk, is left out. A run mends the file."""
    lock = read_yaml(path)
    stages = lock.get("stages") if isinstance(lock, dict) else None
    return {name: stage for name, stage in (stages or {}).items() if _is_whole(stage)}


def _is_whole(stage: Any) -> bool:
    if not isinstance(stage, dict) or not stage.get("outs"):
        return False
    files = [*(stage.get("deps") or ()), *stage["outs"]]
    return all(isinstance(file, dict) and "md5" in file for file in files)


def stale_stages(study: Study, stamps: dict[str, str]) -> list[str]:
    """The stages whose recorded inputs are not the present ones, or whose outputs are gone."""
    stages = recorded(study)
    hashes = {out["path"]: out["md5"] for stage in stages.values() for out in stage["outs"]}
    for name, text in stamps.items():
        hashes[f"data/stamps/{name}"] = _md5(text.encode())
    return [
        name
        for name in stamps
        if name not in stages
        or any(hashes.get(dep["path"], dep["md5"]) != dep["md5"] for dep in stages[name]["deps"])
        or not all((study.root / out["path"]).exists() for out in stages[name]["outs"])
    ]


def _md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()
