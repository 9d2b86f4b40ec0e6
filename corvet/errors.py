"""What users are meant to read when something is wrong."""

from pathlib import Path
from typing import NamedTuple


class CorvetError(Exception):
    """A fault that the user can mend. The message gives the cause and the fix."""


class BadFileError(CorvetError):
    """A file that cannot be used.

    The name is kept apart from the reason, since names identify patients and stay out of logs.
    """

    def __init__(self, file: Path | str, reason: str) -> None:
        super().__init__(f"{file}: {reason}")
        self.file = str(file)
        self.reason = reason


class Remark(NamedTuple):
    """A fault or a doubt that did not stop the work."""

    file: str
    reason: str
