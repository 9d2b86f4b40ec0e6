"""What Corvet keeps about registered versions."""

import os
from typing import NamedTuple

from corvet.util.documents import Record

FINGERPRINT_TAG = "fingerprint"
ALIASES = ("champion", "candidate")

Listing = tuple[dict[int, dict[str, str]], dict[str, int]]  # each version's tags; the aliases


class Registration(Record):
    skipped: bool = True
    name: str | None = None
    version: int | None = None
    fingerprint: str | None = None


class Version(NamedTuple):
    number: int
    fingerprint: str
    aliases: tuple[str, ...]
    tags: dict[str, str]


def remote_address() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None
