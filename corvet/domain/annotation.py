"""What an annotation file says, before its images are looked up."""

from dataclasses import dataclass, field
from typing import Literal

from corvet.util.arrays import Points

Shown = Literal["nothing", "prelabel", "unknown"]

# A repeat measures a reader against themselves, and an adjudication settles a dispute.
Purpose = Literal["read", "repeat", "adjudication"]

# The reasons are fixed, since free text could name a patient.
Rejection = Literal[
    "wrong_view", "wrong_species", "cut_off", "poor_position", "poor_exposure", "obscured", "other"
]


@dataclass(frozen=True, eq=False)
class Annotation:
    """One reader's complete set of points, or outline of one region, on one image."""

    image: str  # as the file names it: a path, a name, a bare stem or a Corvet id
    reader: str | None  # None where the file has no place for a reader
    points: Points
    shown: Shown = "unknown"
    time: str | None = None  # ISO 8601, where the file states one
    region: str = ""  # the region that `points` outline, if any
    shape: tuple[int, ...] | None = None  # of the image that they were drawn on
    purpose: Purpose = "read"
    untouched: bool = False  # a pre-label that was accepted as it was
    rejected: Rejection | None = None  # with no points
    confirmed: bool = False  # the reader has counted the vertebrae again, and stands by the line
    shown_inferred: bool = False  # Corvet worked `shown` out, and the file did not state it
    uploaded: bool = False  # `image` is the name as an upload respelt it


@dataclass
class AnnotationFile:
    """A file's reads. A faulty read is left out, and a faulty file raises BadFileError."""

    annotations: list[Annotation] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)  # why a read was left out, and the fix
    notes: list[str] = field(default_factory=list)  # doubts about a read that was kept
    account: str | None = None  # a tool's number for the file's one reader, which --reader replaces
