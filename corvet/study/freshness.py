"""Read dvc.lock. DVC's own status is slow to start, and fails during a run."""

import hashlib
from typing import Any

from corvet.documents import read_yaml
from corvet.errors import BadFileError
from corvet.study.folder import Study


def recorded(study: Study) -> dict[str, dict[str, Any]]:
    lock = read_yaml(study.lock_file) if study.lock_file.exists() else None
    return dict((lock or {}).get("stages", {}))


def stale_stages(study: Study, stamps: dict[str, str]) -> list[str]:
    """The stages whose recorded inputs are not the present ones, or whose outputs are gone."""
    stages = recorded(study)
    hashes = {out["path"]: out["md5"] for one in stages.values() for out in one.get("outs", [])}
    for name, text in stamps.items():
        hashes[f"data/stamps/{name}"] = hashlib.md5(
            text.encode(), usedforsecurity=False
        ).hexdigest()
    return [
        name
        for name in stamps
        if name not in stages
        or any(hashes.get(dep["path"], dep["md5"]) != dep["md5"] for dep in stages[name]["deps"])
        or not all((study.root / out["path"]).exists() for out in stages[name]["outs"])
    ]


def check_pulled(study: Study) -> None:
    """A run would otherwise rebuild these from nothing, and record that they had never been."""
    accumulated = (study.manifest, study.images, study.reads, study.splits)
    for stage in recorded(study).values():
        for out in stage.get("outs", []):
            if (path := study.root / out["path"]) in accumulated and not path.exists():
                raise BadFileError(
                    out["path"],
                    "is in dvc.lock but not on disk. Get it with `dvc pull` or `dvc checkout`",
                )
