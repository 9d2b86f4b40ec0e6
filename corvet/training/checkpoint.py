"""Save training now and then, so that a run that is cut short goes on from there."""

import io
import time
from pathlib import Path
from typing import Any

import torch

from corvet.util.files import write_atomically

EVERY_SECONDS = 60


class Checkpoint:
    """`fingerprint` stands for the data, settings and code: a checkpoint of others is ignored."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self._path, self._fingerprint = path, fingerprint
        self._saved = time.monotonic()

    @property
    def due(self) -> bool:
        return time.monotonic() - self._saved >= EVERY_SECONDS

    def load(self) -> dict[str, Any] | None:
        if not self._path.exists():
            return None
        saved = torch.load(self._path, map_location="cpu", weights_only=True)
        return saved["state"] if saved["fingerprint"] == self._fingerprint else None

    def save(self, state: dict[str, Any]) -> None:
        file = io.BytesIO()
        torch.save({"fingerprint": self._fingerprint, "state": state}, file)
        write_atomically(self._path, file.getvalue())
        self._saved = time.monotonic()
