"""Turn labelled shapes on an image, which all drawing tools produce, into reads."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, FailFast, TypeAdapter, ValidationError

from corvet.domain.annotation import Annotation, AnnotationFile, Purpose, Shown
from corvet.domain.protocol import Protocol
from corvet.domain.read import Drawing, in_order
from corvet.errors import BadFileError
from corvet.io.annotations.geometry import unmeasurable, unusable
from corvet.io.images import spaces
from corvet.io.tables import name_key, quoted
from corvet.util.arrays import Points

MAX_CORNERS = 20_000
MAX_MISFIT_RATIO = 0.7  # of the best choice of the lines' directions to the next best

# Without stopping at the first fault, a long list of them would fill the memory.
type Many[Entry] = Annotated[list[Entry], FailFast()]


class Foreign(BaseModel):
    """Part of another tool's JSON. Keys that Corvet has no use for are ignored."""

    model_config = ConfigDict(allow_inf_nan=False)


def validated[Parsed](path: Path, content: Any, model: type[Parsed], tool: str) -> Parsed:
    try:
        return TypeAdapter(model).validate_python(content)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        cause = f"{place}: {fault['msg']}" if place else fault["msg"]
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
    uploaded: bool = False
    faults: list[str] = field(default_factory=list)  # of shapes that could not be read


class Export(NamedTuple):
    film: str  # its path, relative to the exported file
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
        by = f" by {quoted(sheet.reader)}" if sheet.reader and len(sheets) > 1 else ""
        for outcome in _interpret(sheet, protocol):
            if isinstance(outcome, str):
                result.refusals.append(f"image {quoted(sheet.image)}{by}: {outcome}")
            else:
                result.annotations.append(outcome)
    _refuse_rivals(result)
    if not (result.annotations or result.refusals):
        result.notes.append("holds no shape")
    return result


def _refuse_rivals(result: AnnotationFile) -> None:
    """Refuse two different reads of one image by one reader. They may be two people's."""
    versions = defaultdict(set)
    for part in result.annotations:
        versions[part.image, part.reader, part.region].add(part.points.round(2).tobytes())
    rivals = dict.fromkeys(key[:2] for key, drawn in versions.items() if len(drawn) > 1)
    result.annotations = [
        part for part in result.annotations if (part.image, part.reader) not in rivals
    ]
    for image, reader in rivals:
        result.refusals.append(
            f"image {quoted(image)}: it has different annotations from one account"
            f"{f' ({reader})' if reader else ''}, so none is used. Give each reader an account or "
            "an export of their own, and delete any annotation that has been replaced"
        )


def _interpret(sheet: Sheet, protocol: Protocol) -> Iterator[Annotation | str]:
    """Yield each read on the sheet, or the reason why it is left out."""
    yield from sheet.faults
    wanted = dict.fromkeys(protocol.landmarks, "point") | dict.fromkeys(protocol.axes, "line")
    wanted |= dict.fromkeys(protocol.regions, "polygon")
    names = {name_key(name): name for name in wanted}
    groups = defaultdict(list)
    for shape in sheet.shapes:
        groups[names.get(name_key(shape.label), shape.label)].append(shape)
    drawn = {}
    for name, (shape, *more) in groups.items():
        points = np.array(shape.points, float).reshape(-1, 2)
        right_size = {
            "point": len(points) == 1,
            "line": len(points) == 2,
            "polygon": len(points) > 2,
        }
        if name not in wanted:
            yield f"{quoted(name)} is not in the protocol. Name it one of: {', '.join(wanted)}"
        elif more:
            yield f"{name} is drawn {len(more) + 1} times. Keep one"
        elif shape.kind != wanted[name] or not right_size[shape.kind]:
            yield f"{name} is not a {wanted[name]}. Draw it as one"
        elif len(points) > MAX_CORNERS:
            yield f"{name} has over {MAX_CORNERS:,} corners. Simplify it"
        else:
            drawn[name] = points
    keys = ("shown", "time", "purpose", "untouched", "confirmed", "uploaded")
    stated = {key: getattr(sheet, key) for key in keys}
    blank = Annotation(sheet.image, sheet.reader, np.empty((0, 2)), shape=sheet.size, **stated)
    for name in protocol.regions:
        if name in drawn:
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
    candidates = []  # the landmarks, for each choice of the lines' directions
    for steps in product((1, -1), repeat=len(lines)):
        placed = {name: points[0] for name, points in drawn.items()}
        for (line, ends), step in zip(lines.items(), steps, strict=True):
            placed |= dict(zip(line, ends[::step], strict=True))
        candidates.append(np.array([placed[name] for name in protocol.landmarks]))
    if problem := unmeasurable(candidates[0], protocol):
        return problem
    return _likeliest(candidates, protocol) if lines else candidates[0]


def _likeliest(candidates: list[Points], protocol: Protocol) -> Points | str:
    """Pick the candidate most like the protocol's sketch, since people draw lines either way."""
    sketch = in_order(protocol.sketch, protocol)
    misfits = [
        np.linalg.norm(spaces.apply(spaces.align(points, sketch), points) - sketch)
        for points in candidates
    ]
    best, second = np.argsort(misfits)[:2]
    if misfits[best] > MAX_MISFIT_RATIO * misfits[second]:
        return "the lines do not show which end is which. Draw the landmarks as points"
    return candidates[int(best)]
