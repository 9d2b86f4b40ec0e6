"""Define the measurements that are taken on regions' outlines."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import Field

from corvet.util.arrays import Outline, Points
from corvet.util.documents import Document

Outlines = Mapping[str, Outline]


class Measurement(Document):
    """A size of one or more regions.

    `width` and `height` are extents on the upright film. `length` is the long side of the
    smallest rectangle around the regions, at any angle.
    """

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
        """Measure in pixels. `down` is the film's axis that is vertical when it stands upright."""
        import cv2  # slow to load, and most commands measure no region

        if self.kind == "area":
            return sum(cv2.contourArea(outlines[name].astype(np.float32)) for name in self.of)
        points = self.rests_on(outlines, down)
        if self.kind == "length":
            return float(max(cv2.minAreaRect(points.astype(np.float32))[1]))
        return float(np.ptp(points[:, self._axis(down)]))

    def rests_on(self, outlines: Outlines, down: int) -> Points:
        """Return the points of the outlines that decide the measurement."""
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
        """Find the vertical axis from the gap between the regions.

        A tilt changes the gap less than it changes the line that joins them.
        """
        first, second = (outlines[name] for name in self.regions)
        gaps = np.maximum(first.min(0) - second.max(0), second.min(0) - first.max(0))
        gap_axis = int(gaps.argmax())
        return gap_axis if self.lie == "one_above_the_other" else 1 - gap_axis
