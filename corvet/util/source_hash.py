"""Hash the source that a module depends on."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from corvet.util.files import digest

# Parsing each file would take a third of a second from every `status`.
IMPORT = re.compile(r"(?m)^ *(?:from|import) (corvet[\w.]*)(?: import (\([^)]*\)|[^#\n]*))?")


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
    code, imported = path.read_bytes(), []
    for package, names in IMPORT.findall(code.decode()):
        imported.append(package)
        if (found := _source(package)) and found.name == "__init__.py":
            imported += [f"{package}.{name}" for name in re.findall(r"\w+", names)]
    companions = filter(Path.exists, map(path.with_suffix, (".html", ".txt")))
    return digest(code, *map(Path.read_bytes, companions)), imported


@cache
def _source(module: str) -> Path | None:
    spec = find_spec(module)
    return Path(spec.origin) if spec and spec.origin else None
