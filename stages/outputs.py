"""Outputs that several stages write alike."""

import json
from collections.abc import Mapping
from pathlib import Path

from corvet.study.folder import Study
from corvet.util.files import write_atomically

SEE_STATUS = "; `corvet status` says why"
WAITING = "skipped while the study waits for reviews"


def write_metrics(study: Study, name: str, figures: Mapping[str, object]) -> None:
    content = json.dumps(figures, indent=1, allow_nan=False) + "\n"
    write_atomically(study.reports / f"{name}.json", content.encode())


def mark_skipped(folder: Path) -> None:
    write_atomically(folder / "skipped.txt", f"This stage was {WAITING}.\n".encode())


def was_skipped(folder: Path) -> bool:
    return (folder / "skipped.txt").exists()
