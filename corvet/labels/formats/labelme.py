"""labelme's JSON: a polygon a region."""

import json
from collections import Counter
from pathlib import Path, PureWindowsPath

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from corvet.arrays import Outline
from corvet.errors import BadFileError
from corvet.labels.annotation import Annotation, AnnotationFile, Shown
from corvet.labels.formats.geometry import region_named, unusable
from corvet.labels.reads import NamedOutlines
from corvet.protocol.model import Protocol

SUFFIX = ".json"
MAX_BYTES = 100_000_000  # a file may hold its image
CHECKED = "prelabel checked"  # labelme shows a flag as a box to tick


class _Shape(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    label: str
    points: list[tuple[float, float]] = Field(max_length=20_000)
    shape_type: str | None = None


class _File(BaseModel):
    flags: dict[str, bool] | None = None
    shapes: list[_Shape] = Field(max_length=1000)
    image: str = Field(alias="imagePath", min_length=1)
    height: PositiveInt = Field(alias="imageHeight")
    width: PositiveInt = Field(alias="imageWidth")


def read(path: Path, protocol: Protocol) -> AnnotationFile:
    file, result = _load(path), AnnotationFile()
    checked = (file.flags or {}).get(CHECKED)
    if checked is False:
        return AnnotationFile(notes=[f"not a read until its flag {CHECKED!r} is ticked"])
    if not file.shapes:
        return AnnotationFile(notes=["holds no shape"])
    drawn = []
    for shape in file.shapes:
        try:
            drawn.append((region_named(shape.label, protocol), _outline(shape)))
        except ValueError as error:
            result.refusals.append(str(error))
    counts = Counter(name for name, _ in drawn)
    image, size = PureWindowsPath(file.image).name, (file.height, file.width)
    shown: Shown = "prelabel" if checked else "unknown"
    for name, outline in dict(drawn).items():
        if counts[name] > 1:
            result.refusals.append(f"{name} is drawn {counts[name]} times. Keep one polygon")
        elif problem := unusable(outline, name):
            result.refusals.append(problem)
        else:
            read = Annotation(image, None, outline, shown, region=name, shape=size)
            result.annotations.append(read)
    return result


def encode(outlines: NamedOutlines, image: str, shape: tuple[int, ...], *, prelabel: bool) -> bytes:
    """`image` is the film's path from where the file will lie."""
    shapes: list[dict[str, object]] = [
        {"label": name, "points": points, "group_id": None, "shape_type": "polygon", "flags": {}}
        for name, points in outlines.items()
    ]
    film = {"imagePath": image, "imageData": None, "imageHeight": shape[0], "imageWidth": shape[1]}
    content = {"version": "5.0.0", "flags": {CHECKED: False} if prelabel else {}}
    return json.dumps(content | {"shapes": shapes} | film).encode()


def _load(path: Path) -> _File:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadFileError(path, f"larger than {MAX_BYTES:,} bytes. Save it without its image")
        return _File.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadFileError(path, f"{error.strerror}. Check the path") from None
    except UnicodeDecodeError:
        raise BadFileError(path, "not UTF-8 text. Save it again from labelme") from None
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
        raise BadFileError(path, f"not a labelme file ({cause}). Save it from labelme") from None


def _outline(shape: _Shape) -> Outline:
    points = np.array(shape.points, float).reshape(-1, 2)
    if shape.shape_type == "rectangle" and len(points) == 2:
        (left, top), (right, bottom) = points
        return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    if shape.shape_type not in (None, "polygon", "rectangle") or len(points) < 3:
        raise ValueError(f"{shape.label} is not a polygon of 3 or more points. Draw it as one")
    return points
