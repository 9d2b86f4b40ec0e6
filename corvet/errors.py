"""The one error that users are meant to read."""

from pathlib import Path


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
