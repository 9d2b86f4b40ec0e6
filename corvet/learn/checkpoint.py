"""Save training now and then, so that a run that is cut short goes on from there."""

import io
import time
from pathlib import Path
from typing import Any, Protocol

import torch

from corvet.files import write_atomically

EVERY_SECONDS = 60


class Stateful(Protocol):
    def state_dict(self) -> dict[str, Any]: ...
    def load_state_dict(self, state: dict[str, Any], /) -> object: ...


class Checkpoint:
    """`fingerprint` stands for the data, settings and code: a checkpoint of others is ignored."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self.path, self._fingerprint = path, fingerprint
        self._saved = time.monotonic()

    def restore(self, parts: list[Stateful]) -> list[float]:
        """Returns the losses of the steps that are already done."""
        if not self.path.exists():
            return []
        saved = torch.load(self.path, map_location="cpu", weights_only=True)
        if saved["fingerprint"] != self._fingerprint:
            return []
        for part, state in zip(parts, saved["parts"], strict=True):
            part.load_state_dict(state)
        torch.set_rng_state(saved["random"])
        return list(saved["losses"])

    def save_if_due(self, parts: list[Stateful], losses: list[float]) -> None:
        if time.monotonic() - self._saved < EVERY_SECONDS:
            return
        file = io.BytesIO()
        state = {"parts": [part.state_dict() for part in parts], "random": torch.get_rng_state()}
        torch.save({"fingerprint": self._fingerprint, "losses": losses, **state}, file)
        write_atomically(self.path, file.getvalue())
        self._saved = time.monotonic()
