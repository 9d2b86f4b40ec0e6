"""labelme's JSON, a file an image."""

import json
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import Field, PositiveInt

from corvet.domain.annotation import AnnotationFile
from corvet.domain.protocol import Protocol
from corvet.io.annotations.sheets import (
    Export,
    Foreign,
    Shape,
    Sheet,
    from_sheets,
    rectangle,
    validated,
)

SUFFIX = ".json"
CHECKED = "prelabel checked"  # labelme shows a flag as a box to tick


class _Shape(Foreign):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None

    def plain(self) -> Shape:
        match self.shape_type or "polygon":
            case "rectangle" if len(self.points) == 2:
                return rectangle(self.label, *self.points[0], *self.points[1])
            case "polygon" | "rectangle":
                return Shape(self.label, "polygon", self.points)
            case "line" | "linestrip":
                return Shape(self.label, "line", self.points)
            case kind:
                return Shape(self.label, "point" if kind == "point" else "other", self.points)


class _File(Foreign):
    flags: dict[str, bool] | None = None
    shapes: list[_Shape]
    image: str = Field(alias="imagePath", min_length=1)
    height: PositiveInt = Field(alias="imageHeight")
    width: PositiveInt = Field(alias="imageWidth")


def read(path: Path, content: Any, protocol: Protocol) -> AnnotationFile:
    file = validated(path, content, _File, "labelme")
    checked = (file.flags or {}).get(CHECKED)
    if checked is False:
        return AnnotationFile(notes=[f"not a read until its flag {CHECKED!r} is ticked"])
    film, shapes = PureWindowsPath(file.image), [shape.plain() for shape in file.shapes]
    name = film.as_posix() if film.parts[:1] == ("..",) else film.name
    sheet = Sheet(
        name, (file.height, file.width), shapes, shown="prelabel" if checked else "unknown"
    )
    return from_sheets([sheet], protocol)


def write(folder: Path, exports: list[Export], protocol: Protocol) -> None:
    for one in exports:
        (folder / f"{Path(one.film).stem}{SUFFIX}").write_bytes(encode(one))


def encode(export: Export) -> bytes:
    shapes: list[dict[str, object]] = [
        {"label": name, "points": points, "shape_type": "polygon" if points[1:] else "point"}
        | {"group_id": None, "flags": {}}
        for name, points in export.parts
    ]
    film, (height, width) = {"imagePath": export.film, "imageData": None}, export.size
    content = {"version": "5.0.0", "flags": {CHECKED: False} if export.prelabel else {}}
    size = {"imageHeight": height, "imageWidth": width}
    return json.dumps(content | {"shapes": shapes} | film | size).encode()
