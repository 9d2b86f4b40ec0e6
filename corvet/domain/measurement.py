"""What is measured on regions' outlines."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import Field

from corvet.util.arrays import Outline, Points
from corvet.util.documents import Document

Outlines = Mapping[str, Outline]


class Measurement(Document):
    """`width` and `height` are extents on the upright film. `length` is that of the smallest
    rectangle round the regions, at whatever angle."""

    title: str
    kind: Literal["area", "width", "height", "length"]
    of: tuple[str, ...] = Field(min_length=1)

    @property
    def dimension(self) -> int:
        return 2 if self.kind == "area" else 1

    @property
    def is_extent(self) -> bool:
        return self.kind in ("width", "height")

    def take(self, outlines: Outlines, down: int) -> float:
        """In pixels. `down` is the axis of the film that is vertical when it stands upright."""
        import cv2  # slow to load, and most commands measure no region

        if self.kind == "area":
            return sum(cv2.contourArea(outlines[name].astype(np.float32)) for name in self.of)
        points = self.rests_on(outlines, down)
        if self.kind == "length":
            return float(max(cv2.minAreaRect(points.astype(np.float32))[1]))
        return float(np.ptp(points[:, self._axis(down)]))

    def rests_on(self, outlines: Outlines, down: int) -> Points:
        """The points of the outlines that decide it."""
        points = np.concatenate([outlines[name] for name in self.of])
        along = points[:, self._axis(down)]
        return points[[along.argmin(), along.argmax()]] if self.is_extent else points

    def _axis(self, down: int) -> int:
        return down if self.kind == "height" else 1 - down


class Upright(Document):
    """Two regions that an upright film shows one above the other, or side by side."""

    regions: tuple[str, str]
    lie: Literal["one_above_the_other", "side_by_side"]

    def down(self, outlines: Outlines) -> int:
        """By the gap between them, which a tilt changes less than the line joining them."""
        one, other = (outlines[name] for name in self.regions)
        gaps = np.maximum(one.min(0) - other.max(0), other.min(0) - one.max(0))
        parted = int(gaps.argmax())
        return parted if self.lie == "one_above_the_other" else 1 - parted
