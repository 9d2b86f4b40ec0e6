"""Stamps: what each stage's result depends on, besides the files that DVC can see."""

import json
import os
from typing import Any

from corvet.domain.manifest import Withdrawn
from corvet.study.folder import Study
from corvet.study.inbox_file import InboxFile
from corvet.study.starter_use import starter_digest
from corvet.util.documents import read_yaml
from corvet.util.files import digest

PREPARE = "prepare"
PLAN_SETTINGS = ("readers", "review", "agreement", "gate", "split")


def graph(study: Study) -> dict[str, dict[str, Any]]:
    """List the stages of dvc.yaml that depend on a stamp."""
    stages = read_yaml(study.graph_file)["stages"]
    return {name: s for name, s in stages.items() if f"data/stamps/{name}" in s.get("deps", [])}


def stamps(study: Study, inbox: list[InboxFile]) -> dict[str, str]:
    """Compute the stamps before the stages run, so that the next run sees any change meanwhile."""
    settings = study.params.model_dump(mode="json", by_alias=True)
    # The protocol says whether the starter is used, so what reads the one depends on the other.
    settings["protocol"] = [study.protocol.model_dump(mode="json"), starter_digest(study)]
    withdrawn = Withdrawn.load(study.withdrawn).requests
    arrivals = digest(json.dumps([*map(_describe, inbox), *withdrawn]))
    outside = {
        "ingest": arrivals,
        "import_reviews": arrivals,
        # The worksheets follow the reading plan. A study's own dvc.yaml may not list what moves it.
        "prelabel": digest(
            arrivals, json.dumps([_setting(settings, key) for key in PLAN_SETTINGS])
        ),
        "register": digest(os.environ.get("MLFLOW_TRACKING_URI", "")),
    }
    texts = {}
    for name, stage in graph(study).items():
        used = [_setting(settings, key) for key in stage.get("params", []) if isinstance(key, str)]
        lines = {
            "code": study.code_digest(f"corvet.stages.{name}"),
            "settings": digest(json.dumps(used)),
            "outside": outside.get(name, "none"),
        }
        texts[name] = "".join(f"{key} {value}\n" for key, value in lines.items())
    return texts


def _setting(settings: dict[str, Any], key: str) -> Any:
    section, _, name = key.partition(".")
    return settings.get(section, {}).get(name) if name else settings.get(section)


def _describe(file: InboxFile) -> tuple[object, ...]:
    # A batch is named by its time, which would make equal studies differ.
    name = file.name.removeprefix(file.batch)
    return name, file.digest, file.reader, file.site, file.split, file.is_image
