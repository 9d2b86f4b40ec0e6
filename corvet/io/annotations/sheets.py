"""What drawing tools have in common: labelled shapes on an image."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from corvet.domain.annotation import Annotation, AnnotationFile, Purpose, Shown
from corvet.domain.protocol import Protocol
from corvet.domain.read import Drawing, in_order
from corvet.errors import BadFileError
from corvet.io.annotations.geometry import unmeasurable, unusable
from corvet.io.images import spaces
from corvet.io.tables import name_key, quoted
from corvet.util.arrays import Points

MAX_CORNERS = 20_000
CLEARLY = 0.7  # the lines' best directions must have this share of the next best's misfit, or less


class Foreign(BaseModel):
    """Part of another tool's JSON. Keys that Corvet has no use for are ignored."""

    model_config = ConfigDict(allow_inf_nan=False)


def validated[Parsed](path: Path, content: Any, model: type[Parsed], tool: str) -> Parsed:
    try:
        return TypeAdapter(model).validate_python(content)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
        raise BadFileError(path, f"not a {tool} file ({cause}). Export it from {tool}") from None


class Shape(NamedTuple):
    label: str
    kind: Literal["point", "line", "polygon", "other"]
    points: Any  # pairs of pixels


def rectangle(label: str, left: float, top: float, right: float, bottom: float) -> Shape:
    return Shape(label, "polygon", [(left, top), (right, top), (right, bottom), (left, bottom)])


@dataclass
class Sheet:
    """One reader's shapes on one image."""

    image: str
    size: tuple[int, int] | None
    shapes: list[Shape] = field(default_factory=list)
    reader: str | None = None
    shown: Shown = "unknown"
    time: str | None = None
    purpose: Purpose = "read"
    untouched: bool = False
    confirmed: bool = False
    faults: list[str] = field(default_factory=list)  # of shapes that could not be read


class Export(NamedTuple):
    film: str  # its path from where the file will lie
    size: tuple[int, ...]
    drawn: Drawing
    prelabel: bool = False

    @property
    def parts(self) -> list[tuple[str, list[tuple[float, float]]]]:
        points = [(name, [point]) for name, point in self.drawn.points.items()]
        return [*points, *self.drawn.regions.items()]


def from_sheets(sheets: list[Sheet], protocol: Protocol) -> AnnotationFile:
    result = AnnotationFile()
    for sheet in sheets:
        for found in _interpret(sheet, protocol):
            if isinstance(found, str):
                result.refusals.append(f"image {quoted(sheet.image)}: {found}")
            else:
                result.annotations.append(found)
    if not (result.annotations or result.refusals):
        result.notes.append("holds no shape")
    return result


def _interpret(sheet: Sheet, protocol: Protocol) -> Iterator[Annotation | str]:
    """Each read, or why one is left out."""
    yield from sheet.faults
    wanted = dict.fromkeys(protocol.landmarks, "point") | dict.fromkeys(protocol.axes, "line")
    wanted |= dict.fromkeys(protocol.regions, "polygon")
    names, groups, drawn = {name_key(name): name for name in wanted}, defaultdict(list), {}
    for shape in sheet.shapes:
        groups[names.get(name_key(shape.label), shape.label)].append(shape)
    for name, (shape, *more) in groups.items():
        points = np.array(shape.points, float).reshape(-1, 2)
        sized = {"point": len(points) == 1, "line": len(points) == 2}
        if name not in wanted:
            yield f"{quoted(name)} is not in the protocol. Name it one of: {', '.join(wanted)}"
        elif more:
            yield f"{name} is drawn {len(more) + 1} times. Keep one"
        elif shape.kind != wanted[name] or not sized.get(shape.kind, len(points) > 2):
            yield f"{name} is not a {wanted[name]}. Draw it as one"
        elif len(points) > MAX_CORNERS:
            yield f"{name} has over {MAX_CORNERS:,} corners. Simplify it"
        else:
            drawn[name] = points
    keys = ("shown", "time", "purpose", "untouched", "confirmed")
    stated = {key: getattr(sheet, key) for key in keys}
    blank = Annotation(sheet.image, sheet.reader, np.empty((0, 2)), shape=sheet.size, **stated)
    for name in filter(drawn.__contains__, protocol.regions):
        outline = drawn.pop(name)
        yield unusable(outline, name) or replace(blank, points=outline, region=name)
    if drawn:
        placed = _landmarks(drawn, protocol)
        yield placed if isinstance(placed, str) else replace(blank, points=placed)


def _landmarks(drawn: dict[str, Points], protocol: Protocol) -> Points | str:
    lines = {protocol.axes[name]: ends for name, ends in drawn.items() if name in protocol.axes}
    names = [name for line in lines for name in line] + list(drawn.keys() - protocol.axes.keys())
    if missing := [name for name in protocol.landmarks if name not in names]:
        return f"the read lacks {', '.join(missing)}. Place each"
    if len(names) > len(protocol.landmarks):
        return "a landmark is drawn both as a point and as the end of a line. Keep one"
    ways = []
    for steps in product((1, -1), repeat=len(lines)):
        placed = {name: points[0] for name, points in drawn.items()}
        for (line, ends), step in zip(lines.items(), steps, strict=True):
            placed |= dict(zip(line, ends[::step], strict=True))
        ways.append(np.array([placed[name] for name in protocol.landmarks]))
    return unmeasurable(ways[0], protocol) or (_likeliest(ways, protocol) if lines else ways[0])


def _likeliest(ways: list[Points], protocol: Protocol) -> Points | str:
    """People draw a line in either direction, so its ends are told by the protocol's sketch."""
    sketch = in_order(protocol.sketch, protocol)
    misfits = [np.linalg.norm(spaces.apply(spaces.align(w, sketch), w) - sketch) for w in ways]
    best, second = np.argsort(misfits)[:2]
    if misfits[best] > CLEARLY * misfits[second]:
        return "the lines do not show which end is which. Draw the landmarks as points"
    return ways[int(best)]
