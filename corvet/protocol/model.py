"""The protocol: which points are placed, and what is computed from them."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from corvet.arrays import Floats, Points
from corvet.documents import Document

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=60)]
Line = tuple[Name, Name]


class Threshold(Document):
    value: float
    inclusive: bool = False

    def reached(self, values: Floats | float) -> np.ndarray:
        # Rounded, so that 10.000000000000002 from a square root still counts as 10.
        rounded = np.round(values, 9)
        return np.asarray(rounded >= self.value if self.inclusive else rounded > self.value)


class ClinicalCutoff(Threshold):
    name: Name
    source: str


class Classes(Document):
    """Bands of an index, lowest first. The last is the positive class of ROC analysis."""

    names: tuple[Name, ...] = Field(min_length=2)
    boundaries: tuple[Threshold, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        values = [boundary.value for boundary in self.boundaries]
        if len(values) != len(self.names) - 1 or values != sorted(set(values)):
            raise ValueError("give one boundary between each two classes, in rising order")
        return self

    def number(self, values: Floats | float) -> np.ndarray:
        """The position in `names` of each value's class."""
        return np.asarray(np.sum([edge.reached(values) for edge in self.boundaries], axis=0))


class Index(Document):
    """`scale` times a sum of lengths, over another sum of lengths. It has no unit."""

    title: str
    scale: PositiveFloat = 1.0
    lengths: tuple[Line, ...] = Field(min_length=1)
    over: tuple[Line, ...] = Field(min_length=1)
    plausible: tuple[float, float]
    classes: Classes | None = None
    clinical_cutoffs: tuple[ClinicalCutoff, ...] = ()
    bias_tolerance: PositiveFloat | None = None
    dispute_tolerance: PositiveFloat | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.plausible[0] >= self.plausible[1]:
            raise ValueError("give `plausible` as [lowest, highest]")
        return self


class Constraint(Document):
    """`right_angle`: predictions keep `line` square to `to`.

    `same_direction`: `line` runs the way `to` does, so ends placed in the other order are swapped.
    """

    kind: Literal["right_angle", "same_direction"]
    line: Line
    to: Line


class Protocol(Document):
    format: Literal[1] = 1
    name: Name
    title: str
    landmarks: dict[Name, str] = Field(min_length=3, max_length=200)
    regions: dict[Name, str] = {}
    constraints: tuple[Constraint, ...] = ()
    indices: dict[Name, Index] = Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        ruled = [line for rule in self.constraints for line in (rule.line, rule.to)]
        for line in self.lines + ruled:
            if line[0] == line[1] or not set(line) <= set(self.landmarks):
                raise ValueError(
                    f"the line {list(line)} must join two of: {', '.join(self.landmarks)}"
                )
        return self

    @property
    def main_index(self) -> str:
        """The first index listed: the one that is audited and evaluated."""
        return next(iter(self.indices))

    @property
    def main(self) -> Index:
        return self.indices[self.main_index]

    @property
    def lines(self) -> list[Line]:
        lines = (line for index in self.indices.values() for line in index.lengths + index.over)
        return list(dict.fromkeys(lines))

    def text(self, value: float, index: str | None = None) -> str:
        """A value of an index, or a difference between two, to the digits that its size merits."""
        highest = self.indices[index or self.main_index].plausible[1]
        return f"{value:.{2 if highest >= 5 else 3}f}"

    def ends(self, line: Line) -> list[int]:
        names = list(self.landmarks)
        return [names.index(name) for name in line]

    def length(self, points: Points, lines: tuple[Line, ...]) -> float:
        return sum(float(np.hypot(*self._vector(points, line))) for line in lines)

    def measure(self, points: Points) -> dict[str, float]:
        """Every index; NaN where the length that it divides by is zero."""
        return {
            name: index.scale
            * self.length(points, index.lengths)
            / (self.length(points, index.over) or np.nan)
            for name, index in self.indices.items()
        }

    def unit(self, points: Points) -> float:
        """Pixels in one unit of the main index: for VHS, the length of a vertebra."""
        return self.length(points, self.main.over) / self.main.scale

    def ordered(self, points: Points) -> Points:
        """The points, with the ends of a line that was drawn backwards swapped."""
        points = points.copy()
        for rule in self.constraints:
            backwards = self._vector(points, rule.line) @ self._vector(points, rule.to) < 0
            if rule.kind == "same_direction" and backwards:
                ends = self.ends(rule.line)
                points[ends] = points[ends[::-1]]
        return points

    def squared(self, points: Points) -> Points:
        """The nearest points that keep every right angle, moving only the constrained lines."""
        points = points.copy()
        for rule in self.constraints:
            axis = self._vector(points, rule.to)
            if rule.kind == "right_angle" and axis.any():
                along = axis * (self._vector(points, rule.line) @ axis) / (axis @ axis)
                points[self.ends(rule.line)] += [along / 2, -along / 2]
        return points

    def _vector(self, points: Points, line: Line) -> Floats:
        start, end = self.ends(line)
        return np.asarray(points[end] - points[start])
