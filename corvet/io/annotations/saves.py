"""Read the review app's saves. Each save is a new file, which is never rewritten."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from corvet.domain.annotation import Annotation, AnnotationFile, Purpose, Rejection, Shown
from corvet.domain.protocol import Protocol
from corvet.domain.read import Drawing
from corvet.io.annotations.sheets import Shape, Sheet, from_sheets, validated
from corvet.util.documents import Record


class Work(Drawing):
    """The drawing and answers that a reader's page sends."""

    image: str
    shown: Shown
    purpose: Purpose
    rejected: Rejection | None = None
    confirmed: bool = False


class Save(Work, Record):
    corvet: Literal["review"] = "review"
    reader: str
    time: str
    size: tuple[int, int]
    miscount: int | None = None  # the count of vertebrae that the reader was warned about

    def annotations(self, protocol: Protocol) -> AnnotationFile:
        stated: dict[str, Any] = {"shown": self.shown, "time": self.time, "purpose": self.purpose}
        if self.rejected:
            nothing = np.empty((0, 2))
            return AnnotationFile(
                [Annotation(self.image, self.reader, nothing, rejected=self.rejected, **stated)]
            )
        shapes = [Shape(name, "point", [point]) for name, point in self.points.items()]
        shapes += [Shape(name, "polygon", outline) for name, outline in self.regions.items()]
        stated["confirmed"] = self.confirmed
        return from_sheets([Sheet(self.image, self.size, shapes, self.reader, **stated)], protocol)


def read(path: Path, content: Any, protocol: Protocol) -> AnnotationFile:
    return validated(path, content, Save, "Corvet").annotations(protocol)
