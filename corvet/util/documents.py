"""Checked YAML and JSON documents: settings, protocols and stored records."""

import difflib
import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.constructor import ConstructorError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from corvet.errors import BadFileError
from corvet.util.files import write_atomically

MAX_YAML_BYTES = 1_000_000
HINTS = {
    "bool_type": ". Write true or false",
    "float_type": ". Write it as 0.2",
    "dict_type": ". Write {} for none",
    "list_type": ". Write [] for none",
}


class Document(BaseModel):
    """A model that is validated when it is made. A misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def from_yaml(cls, path: Path, complete: Callable[[Any], Any] = lambda given: given) -> Self:
        try:
            # Strict validation of JSON refuses `true` for 1, yet takes a list for a tuple.
            return cls.model_validate_json(_as_json(path, complete(read_yaml(path))), strict=True)
        except ValidationError as error:
            raise cls._explain(path, error) from None

    @classmethod
    def from_json(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise cls._explain(path, error) from None

    def save(self, path: Path, *, indent: int | None = 1) -> None:
        write_atomically(path, (self.model_dump_json(indent=indent) + "\n").encode())

    @classmethod
    def _explain(cls, path: Path, error: ValidationError) -> BadFileError:
        faults = []
        for fault in error.errors():
            key, given = ".".join(map(str, fault["loc"])) or "the file", fault["input"]
            message = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                message = f"not a known key. {cls._suggest(str(fault['loc'][-1]))}"
            elif fault["loc"] == ("format",) and isinstance(given, int):
                message = f"format {given} is not one that this Corvet reads. Upgrade it"
            elif isinstance(given, str | int | float | None) and fault["loc"]:
                message += f", not {given!r}{HINTS.get(fault['type'], '')}"
            faults.append(f"{key}: {message}")
        return BadFileError(path, "; ".join(faults))

    @classmethod
    def _suggest(cls, key: str) -> str:
        schema = cls.model_json_schema()
        parts = [schema, *schema.get("$defs", {}).values()]
        known = {name for part in parts for name in part.get("properties", {})}
        if key in known:
            return "It belongs in another section"
        close = difflib.get_close_matches(key.lower(), sorted(known), n=1)
        return f"Did you mean {close[0]}?" if close else "Remove it"


class Record(Document):
    """A JSON file that a study keeps."""

    format: Literal[1] = 1

    @classmethod
    def load(cls, path: Path) -> Self:
        """Load the record, or return an empty one if none has been written yet."""
        return cls.from_json(path) if path.exists() else cls()


def _as_json(path: Path, content: Any) -> str:
    text = io.StringIO()
    try:
        # Encode in pieces, since a few YAML aliases can stand for more than memory holds.
        for piece in json.JSONEncoder(default=str).iterencode(content):
            text.write(piece)
            if text.tell() > MAX_YAML_BYTES:
                raise ValueError("its aliases make it too large")
    except (TypeError, ValueError, RecursionError) as error:
        raise BadFileError(path, f"not plain settings: {error}. Write the values out") from None
    return text.getvalue()


class _TextKeys(SafeConstructor):
    def check_mapping_key(
        self, node: Any, key_node: Any, mapping: Any, key: Any, value: Any
    ) -> bool:
        """Require text keys, or the reader 007 would be 7 and {value: 10,5} would get a key 5."""
        if not isinstance(key, str):
            problem = "a key is not text. Quote a name, and write a decimal with a point"
            raise ConstructorError(problem=problem, problem_mark=key_node.start_mark)
        return super().check_mapping_key(node, key_node, mapping, key, value)


def read_yaml(path: Path) -> Any:
    """Parse as DVC does (YAML 1.2), so that both see the same values."""
    try:
        if path.stat().st_size > MAX_YAML_BYTES:
            raise BadFileError(path, f"larger than {MAX_YAML_BYTES:,} bytes. Check the path")
        yaml = YAML(typ="safe")
        yaml.Constructor = _TextKeys
        return yaml.load(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadFileError(path, f"{error.strerror}. Check the path") from None
    except UnicodeDecodeError:
        raise BadFileError(path, "not UTF-8 text. Save it as UTF-8") from None
    except MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise BadFileError(path, f"not valid YAML: {line}{error.problem}. Mend that") from None
    except (YAMLError, RecursionError, ValueError) as error:
        raise BadFileError(path, f"not valid YAML. Mend this and try again: {error}") from None
