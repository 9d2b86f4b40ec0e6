"""Find a protocol by built-in name or by file."""

from functools import cache
from pathlib import Path
from typing import Any

from corvet.errors import BadFileError, CorvetError
from corvet.protocol.model import Protocol

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}


def load_protocol(reference: str, *, folder: Path = Path()) -> Protocol:
    """`reference` is a built-in name, or the path of a YAML file from `folder`."""
    if reference.lower() in BUILT_IN:
        return _built_in(reference.lower())
    if not (folder / reference).is_file():
        raise CorvetError(
            f"There is no protocol {reference!r}. "
            f"Give one of {', '.join(BUILT_IN)}, or the path of a protocol file."
        )
    return _from_file(folder / reference)


@cache
def _built_in(name: str) -> Protocol:
    return _from_file(BUILT_IN[name])


def _from_file(path: Path) -> Protocol:
    def extended(given: Any) -> Any:
        if not isinstance(given, dict) or "extends" not in given:
            return given
        if (name := str(given.pop("extends")).lower()) not in BUILT_IN:
            raise BadFileError(path, f"`extends` must be one of {', '.join(BUILT_IN)}")
        base = _built_in(name).model_dump(mode="json")
        tables = [
            k for k, v in given.items() if isinstance(v, dict) and isinstance(base.get(k), dict)
        ]
        return base | given | {key: base[key] | given[key] for key in tables}

    return Protocol.from_yaml(path, extended)
