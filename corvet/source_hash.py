"""Hash the source that a module depends on."""

import ast
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from corvet.files import digest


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
