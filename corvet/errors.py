"""What users are meant to read when something is wrong."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

# Why a file was left out, in words that can be shared.
Cause = Literal[
    "unreadable",
    "over_limit",
    "blank",
    "tiny",
    "modality",
    "species",
    "view",
    "body_part",
    "withdrawn",
]
SORTING_CAUSES = ("modality", "species", "view", "body_part")  # The file shows something else.


class CorvetError(Exception):
    """A fault that the user can mend. The message gives the cause and the fix."""


class TransientError(CorvetError):
    """A fault that may be gone in a minute, such as a server that does not answer."""


class BadFileError(CorvetError):
    """A file that cannot be used.

    The name is kept apart from the reason, since names identify patients and stay out of logs.
    """

    def __init__(self, file: Path | str, reason: str, cause: Cause = "unreadable") -> None:
        super().__init__(f"{file}: {reason}")
        self.file = str(file)
        self.reason = reason
        self.cause = cause


@dataclass(frozen=True)
class Problem:
    """Why a file, or a part of one, was refused. The rest of the work went on."""

    file: str
    reason: str
    refused: ClassVar[bool] = True


class Note(Problem):
    """A doubt about something that was taken in all the same."""

    refused = False
