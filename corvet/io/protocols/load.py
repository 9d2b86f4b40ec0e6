"""Find a protocol by built-in name or by file."""

from functools import cache
from pathlib import Path
from typing import Any

from corvet.domain.breeds import breed_of
from corvet.domain.protocol import Protocol
from corvet.errors import BadFileError, CorvetError

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}


def load_protocol(reference: str, *, folder: Path = Path()) -> Protocol:
    """Load a built-in protocol by name, or a YAML file by its path from `folder`."""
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
        name = str(given.pop("extends")).lower()
        if name not in BUILT_IN:
            raise BadFileError(path, f"`extends` must be one of {', '.join(BUILT_IN)}")
        return _merged(_built_in(name).model_dump(mode="json"), given)

    protocol = Protocol.from_yaml(path, extended)
    breeds = [breed for index in protocol.indices.values() for breed in index.references]
    for breed in breeds:
        usual = breed_of(breed)
        if usual != breed:
            advice = "as breeds.txt does" if usual in (None, "other") else f"as {usual}"
            raise BadFileError(path, f"no film's breed is ever {breed!r}. Spell it {advice}")
    return protocol


def _merged(base: Any, given: Any, depth: int = 2) -> Any:
    """Lay `given` over `base`, merging dictionaries down to `depth` levels.

    An index keeps its other keys. An endpoint or a breed's reference is replaced whole.
    """
    if not (depth and isinstance(base, dict) and isinstance(given, dict)):
        return given
    return base | {
        key: _merged(base.get(key), value, depth if key == "indices" else depth - 1)
        for key, value in given.items()
    }
