"""The protocol: which points and regions are drawn, and what is computed from them."""

import math
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from corvet.domain.measurement import Measurement, Outlines, Upright
from corvet.util.arrays import Floats, Points
from corvet.util.documents import Document

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=60)]
Line = tuple[Name, Name]
Symbol = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=60)]

# Each kind of label has its own indices, audit and model.
Kind = Literal["points", "regions"]
_SHARED_KEYS = ("name", "title", "wanted", "starter", "spine")
_KEYS = {
    "points": ("landmarks", "constraints", "axes", "sketch"),
    "regions": ("regions", "region_sketch", "measurements", "upright"),
}

COUNTED = 6  # the vertebrae that the disc finder has learnt to count

EchoValue = Literal["la_ao", "lviddn"]
Ratio = Annotated[float, Field(ge=0.5, le=5)]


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
        """Return the position in `names` of each value's class."""
        return np.asarray(np.sum([edge.reached(values) for edge in self.boundaries], axis=0))


class Reference(Document):
    """The distribution of an index in the healthy dogs of one breed."""

    mean: float
    sd: PositiveFloat
    n: PositiveInt
    source: str


class Index(Document):
    """`scale` times either a ratio of summed lengths, or a product of measurements' powers."""

    title: str
    scale: PositiveFloat = 1.0
    lengths: tuple[Line, ...] = ()
    over: tuple[Line, ...] = ()
    powers: dict[Symbol, Annotated[int, Field(ge=-9, le=9)]] = {}
    ticks: tuple[str, ...] = Field((), max_length=50)  # the equal steps of `over`, to count by
    crop: PositiveInt | None = None  # measure as if the film's shorter side had this many pixels
    plausible: tuple[float, float]
    classes: Classes | None = None
    clinical_cutoffs: tuple[ClinicalCutoff, ...] = ()
    references: dict[str, Reference] = {}
    bias_tolerance: PositiveFloat | None = None
    dispute_tolerance: PositiveFloat | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.plausible[0] >= self.plausible[1]:
            raise ValueError("give `plausible` as [lowest, highest]")
        is_ratio = self.lengths and self.over and not self.powers
        is_product = self.powers and not self.lengths and not self.over
        if not (is_ratio or is_product):
            raise ValueError("give either `lengths` and `over`, or `powers`")
        if self.ticks and (len(self.over), len(self.ticks)) != (1, self.scale):
            raise ValueError("`ticks` need one line in `over`, and as many names as `scale`")
        return self

    @property
    def kind(self) -> Kind:
        return "regions" if self.powers else "points"


class Constraint(Document):
    """A rule that relates two lines.

    `right_angle`: predictions keep `line` perpendicular to `to`.
    `same_direction`: `line` runs the way `to` does, so ends placed in the other order are swapped.
    """

    kind: Literal["right_angle", "same_direction"]
    line: Line
    to: Line
    widest_of: Name | None = None  # the region whose widest span such a line is


class Spine(Document):
    """The line whose ends are placed by counting vertebrae, and not by the look of the chest."""

    line: Line
    vertebrae: tuple[str, ...] = Field(min_length=COUNTED, max_length=COUNTED)  # their names
    first: Name | None = None  # the region that outlines the first of them


class Wanted(Document):
    """The films that a protocol is for. One whose tags say otherwise is set aside."""

    species: Literal["dog", "cat", "human"] | None = None
    view: Literal["lateral", "frontal", "oblique"] | None = None
    body_part: Literal["thorax", "head", "abdomen", "pelvis", "limb"] | None = None


class Protocol(Document):
    format: Literal[1] = 1
    name: Name
    title: str
    wanted: Wanted = Wanted()
    starter: bool = False  # whether the starter model knows this anatomy
    spine: Spine | None = None
    landmarks: dict[Name, str] = Field({}, max_length=200)
    axes: dict[Name, Line] = Field({}, max_length=8)  # lines that may be drawn in place of points
    sketch: dict[Name, tuple[float, float]] = {}  # where each landmark typically lies, in any unit
    regions: dict[Name, str] = Field({}, max_length=20)
    # Each region's typical x, y and diameter. Unless given, it is left out of a model's card.
    region_sketch: dict[Name, tuple[float, float, PositiveFloat]] = Field(
        {}, exclude_if=lambda sketch: not sketch
    )
    upright: Upright | None = None
    measurements: dict[Symbol, Measurement] = {}
    constraints: tuple[Constraint, ...] = ()
    indices: dict[Name, Index] = Field(min_length=1)
    endpoints: dict[Name, Annotated[dict[EchoValue, Ratio], Field(min_length=1)]] = {}

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        if self.landmarks and (len(self.landmarks) < 3 or self.main.kind != "points"):
            raise ValueError("give 3 or more landmarks, and list an index of their lengths first")
        constrained = [line for rule in self.constraints for line in (rule.line, rule.to)]
        if (self.axes or self.sketch) and self.sketch.keys() != self.landmarks.keys():
            raise ValueError("`sketch` must place each landmark, and `axes` need one")
        counted = [self.spine.line] if self.spine and self.landmarks else []
        for line in (*self.lines, *constrained, *counted, *self.axes.values()):
            if line[0] == line[1] or not set(line) <= set(self.landmarks):
                raise ValueError(
                    f"the line {list(line)} must join two of: {', '.join(self.landmarks)}"
                )
        return self

    @model_validator(mode="after")
    def _check_regions(self) -> Self:
        used = [name for measurement in self.measurements.values() for name in measurement.of]
        if self.spine and self.spine.first and self.regions:
            used.append(self.spine.first)
        if self.upright:
            used += self.upright.regions
        for name in used:
            if name not in self.regions:
                raise ValueError(f"{name} is not one of the regions: {', '.join(self.regions)}")
        if self.region_sketch and self.region_sketch.keys() != self.regions.keys():
            raise ValueError("`region_sketch` must place each region")
        if self.regions and "regions" not in self.kinds:
            raise ValueError("regions need an index with `powers` of their measurements")
        for name, index in self.indices.items():
            if unknown := sorted(index.powers.keys() - self.measurements.keys()):
                raise ValueError(f"{name} uses {unknown[0]}. Add that to `measurements`")
            if index.clinical_cutoffs and not self.is_scale_free(name):
                raise ValueError(f"{name} changes with a film's scale, so it can have no cutoff")
        return self

    @property
    def kinds(self) -> list[Kind]:
        return list(dict.fromkeys(index.kind for index in self.indices.values()))

    def only(self, kind: Kind) -> Protocol:
        """Return the part of the protocol that one kind of label needs."""
        indices = {name: index for name, index in self.indices.items() if index.kind == kind}
        kept = {key: getattr(self, key) for key in (*_SHARED_KEYS, *_KEYS[kind])}
        return Protocol(indices=indices, **kept)

    def joined(self, regions: Protocol) -> Protocol:
        taken = {key: getattr(regions, key) for key in _KEYS["regions"]}
        return self.model_copy(update={"indices": self.indices | regions.indices, **taken})

    @property
    def main_index(self) -> str:
        """The first index listed. The first of each kind of label is audited and evaluated."""
        return next(iter(self.indices))

    @property
    def main(self) -> Index:
        return self.indices[self.main_index]

    @property
    def lines(self) -> list[Line]:
        lines = (line for index in self.indices.values() for line in index.lengths + index.over)
        return list(dict.fromkeys(lines))

    @property
    def in_vertebrae(self) -> list[str]:
        """The indices whose unit is one vertebra of the counted line."""
        ruler = (self.spine.line,) if self.spine else None
        return [
            name
            for name, index in self.indices.items()
            if index.over == ruler and index.scale == COUNTED
        ]

    def text(self, value: float, index: str | None = None) -> str:
        """Format an index's value, or a difference, with fewer decimals for a larger index."""
        highest = self.indices[index or self.main_index].plausible[1]
        decimals = sum(highest < bound for bound in (5, 100, 10_000))
        return f"{value:.{decimals}f}"

    def is_scale_free(self, index: str) -> bool:
        return self._dimension(self.indices[index]) == 0

    @property
    def whole_regions(self) -> set[str]:
        """The regions that a film must show whole, since every side of them is measured."""
        return {
            name
            for measurement in self.measurements.values()
            if not measurement.is_extent
            for name in measurement.of
        }

    def down(self, outlines: Outlines) -> int:
        return self.upright.down(outlines) if self.upright else 1

    def sizes(self, outlines: Outlines) -> dict[str, float]:
        """Take every measurement, in pixels."""
        down = self.down(outlines)
        return {
            name: measurement.take(outlines, down)
            for name, measurement in self.measurements.items()
        }

    def measure_sizes(self, sizes: dict[str, float], shape: tuple[int, ...]) -> dict[str, float]:
        """Compute the indices of regions. One with `crop` needs `shape`. A zero size gives NaN."""
        values = {}
        for name, index in self.indices.items():
            if index.powers and (shape or not index.crop):
                factors = ((sizes[key] or np.nan) ** power for key, power in index.powers.items())
                zoom = index.crop / min(shape) if index.crop else 1
                values[name] = index.scale * math.prod(factors) * zoom ** self._dimension(index)
        return values

    def _dimension(self, index: Index) -> int:
        return sum(self.measurements[key].dimension * power for key, power in index.powers.items())

    def ends(self, line: Line) -> list[int]:
        names = list(self.landmarks)
        return [names.index(name) for name in line]

    def length(self, points: Points, lines: tuple[Line, ...]) -> float:
        return sum(float(np.hypot(*self.vector(points, line))) for line in lines)

    def measure(self, points: Points) -> dict[str, float]:
        """Compute the indices of landmarks. One that divides by a length of zero is NaN."""
        return {
            name: index.scale
            * self.length(points, index.lengths)
            / (self.length(points, index.over) or np.nan)
            for name, index in self.indices.items()
            if index.lengths
        }

    def unit(self, points: Points) -> float:
        """Return the pixels in one unit of the main index: for VHS, the length of a vertebra."""
        return self.length(points, self.main.over) / self.main.scale

    def along_the_spine(self, points: Points) -> tuple[Points, Floats]:
        """Return the ends of the counted line, and a point on the chest's side of it."""
        assert self.spine
        ends = self.ends(self.spine.line)
        return points[ends], np.delete(points, ends, axis=0).mean(axis=0)

    def ordered(self, points: Points) -> Points:
        """Swap the ends of each line that was drawn backwards."""
        points = points.copy()
        for rule in self.constraints:
            backwards = self.vector(points, rule.line) @ self.vector(points, rule.to) < 0
            if rule.kind == "same_direction" and backwards:
                ends = self.ends(rule.line)
                points[ends] = points[ends[::-1]]
        return points

    def squared(self, points: Points) -> Points:
        """Restore every right angle with the least movement, moving only the constrained lines."""
        points = points.copy()
        for rule in self.constraints:
            axis = self.vector(points, rule.to)
            if rule.kind == "right_angle" and axis.any():
                along = axis * (self.vector(points, rule.line) @ axis) / (axis @ axis)
                points[self.ends(rule.line)] += [along / 2, -along / 2]
        return points

    def vector(self, points: Points, line: Line) -> Floats:
        start, end = self.ends(line)
        return np.asarray(points[end] - points[start])
