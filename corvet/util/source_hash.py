"""Hash what a module's results depend on: its code, the code it imports, and their libraries."""

import ast
import json
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from corvet.util.files import digest, write_atomically

# These find files, check settings or report progress, so they change no stage's result.
# The settings themselves are stamped by their values.
PLUMBING = {
    "corvet.errors",
    "corvet.registry.epochs",
    "corvet.study.folder",
    "corvet.study.params",
    "corvet.util.memory",
    "corvet.util.parallel",
    "corvet.util.progress",
}

# The libraries whose upgrade can change a number or a picture, by the import that leads to them.
LIBRARIES = {
    "PIL": ("pillow",),
    "corvet.io.images.text_networks": ("rapidocr",),
    "cv2": ("opencv-python-headless",),
    "dateutil": ("python-dateutil",),
    "imagecodecs": ("imagecodecs",),
    "lightning": ("lightning",),
    "matplotlib": ("matplotlib",),
    "numpy": ("numpy",),
    "onnxruntime": ("onnxruntime",),
    "openpyxl": ("openpyxl",),
    "pydicom": ("pydicom", "pylibjpeg-libjpeg", "pylibjpeg-openjpeg"),
    "scipy": ("scipy",),
    "sklearn": ("scikit-learn",),
    "statsmodels": ("statsmodels",),
    "timm": ("timm",),
    "torch": ("torch", "onnxscript"),
    "torchvision": ("torchvision",),
}


class Parsed(NamedTuple):
    text_digest: str
    code_digest: str  # without comments, docstrings or layout
    imports: list[str]


_parsed: dict[str, Parsed] = {}


def code_digest(module: str, *, cache_file: Path | None = None) -> str:
    """`cache_file` spares each later process the second that parsing takes."""
    kept = _load(cache_file) if cache_file else {}
    seen, queue = set(), [module]
    while queue:
        name = queue.pop()
        if name not in seen and name not in PLUMBING:
            seen.add(name)
            if name.startswith("corvet") and _source(name):
                _parsed[name] = _parsed.get(name) or _parse(name, kept.get(name))
                queue += _parsed[name].imports
    ours = {name: _parsed[name] for name in sorted(seen) if name in _parsed}
    if cache_file and any(kept.get(name) != parsed for name, parsed in ours.items()):
        kept |= ours
        with suppress(OSError):  # `status` must work on a full disk.
            write_atomically(cache_file, json.dumps(kept).encode())
    libraries = sorted({library for name in seen for library in LIBRARIES.get(name, ())})
    return digest(*(parsed.code_digest for parsed in ours.values()), *map(_version, libraries))


@cache
def _load(cache_file: Path) -> dict[str, Parsed]:
    content = json.loads(cache_file.read_bytes()) if cache_file.exists() else {}
    return {name: Parsed(*fields) for name, fields in content.items()}


def _parse(module: str, earlier: Parsed | None) -> Parsed:
    path = _source(module)
    assert path
    companions = filter(Path.exists, map(path.with_suffix, (".html", ".txt")))
    text, data = path.read_bytes(), digest(*map(Path.read_bytes, companions))
    if earlier and earlier.text_digest == digest(text, data):
        return earlier
    tree, imports = ast.parse(text), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            if ast.get_docstring(node, clean=False) is not None:
                del node.body[0]
        elif isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports += _imported(node.module, [alias.name for alias in node.names])
    names = {name if name.startswith("corvet") else name.split(".")[0] for name in imports}
    return Parsed(digest(text, data), digest(ast.dump(tree), data), sorted(names))


def _imported(package: str, names: list[str]) -> list[str]:
    """The modules that `from package import names` uses."""
    path = _source(package) if package.startswith("corvet") else None
    if not path or path.name != "__init__.py":
        return [package]
    return [f"{package}.{name}" if _source(f"{package}.{name}") else package for name in names]


@cache
def _source(module: str) -> Path | None:
    spec = find_spec(module)
    return Path(spec.origin) if spec and spec.origin else None


@cache
def _version(library: str) -> str:
    """A build's own suffix, as in 2.16.0+cpu, is left out, so that machines can share a run."""
    from importlib.metadata import PackageNotFoundError, version

    with suppress(PackageNotFoundError):
        return f"{library} {version(library).partition('+')[0]}"
    return library
