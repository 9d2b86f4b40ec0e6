"""Find a protocol by built-in name or by file."""

from functools import cache
from pathlib import Path

from corvet.errors import CorvetError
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
    return Protocol.from_yaml(folder / reference)


@cache
def _built_in(name: str) -> Protocol:
    return Protocol.from_yaml(BUILT_IN[name])
