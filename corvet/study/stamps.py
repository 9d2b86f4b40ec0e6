"""Stamps: what each stage's result depends on, besides the files that DVC can see."""

import ast
import json
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from corvet.documents import read_yaml
from corvet.files import digest
from corvet.study.folder import Study
from corvet.study.inbox import InboxFile

PREPARE = "prepare"


def graph(study: Study) -> dict[str, dict[str, Any]]:
    """The stages of dvc.yaml that depend on a stamp."""
    stages = read_yaml(study.graph_file)["stages"]
    return {name: s for name, s in stages.items() if f"data/stamps/{name}" in s.get("deps", [])}


def stamps(study: Study, inbox: list[InboxFile]) -> dict[str, str]:
    """Taken before a stage runs, so that a change made meanwhile is seen by the next run."""
    settings = study.params.model_dump(mode="json", by_alias=True)
    settings["protocol"] = study.protocol.model_dump(mode="json")
    arrivals = digest(*map(_describe, inbox))
    outside = {
        "ingest": arrivals,
        "import_reviews": arrivals,
        "register": digest(os.environ.get("MLFLOW_TRACKING_URI", "")),
    }
    texts = {}
    for name, stage in graph(study).items():
        used = [_setting(settings, key) for key in stage.get("params", []) if isinstance(key, str)]
        lines = {
            "code": code_digest(f"corvet.stages.{name}"),
            "settings": digest(json.dumps(used)),
            "outside": outside.get(name, "none"),
        }
        texts[name] = "".join(f"{key} {value}\n" for key, value in lines.items())
    return texts


def _setting(settings: dict[str, Any], key: str) -> Any:
    section, _, name = key.partition(".")
    return settings.get(section, {}).get(name) if name else settings.get(section)


def _describe(file: InboxFile) -> str:
    # A batch is named by its time, which would make equal studies differ.
    name = file.name.removeprefix(file.batch)
    return json.dumps([name, file.digest, file.reader, file.site, file.split])


def code_digest(module: str) -> str:
    """A hash of a module and of all of Corvet that it can import."""
    seen, queue = set(), [module]
    while queue:
        if (name := queue.pop()) not in seen:
            seen.add(name)
            queue += _read(name)[1]
    return digest(*(_read(name)[0] for name in sorted(seen)))


@cache
def _read(module: str) -> tuple[str, list[str]]:
    path = _source(module)
    if path is None:
        return "", []
    code, template = path.read_bytes(), path.with_suffix(".html")
    imported = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] == "corvet":
            imported.append(package := node.module or "")
            if (found := _source(package)) and found.name == "__init__.py":
                imported += [f"{package}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            imported += [one.name for one in node.names if one.name.split(".")[0] == "corvet"]
    return digest(code, template.read_bytes() if template.exists() else b""), imported


@cache
def _source(module: str) -> Path | None:
    spec = find_spec(module)
    return Path(spec.origin) if spec and spec.origin else None
