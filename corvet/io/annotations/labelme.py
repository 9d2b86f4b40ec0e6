"""Read and write labelme's JSON, which has one file for each image."""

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
            case "point":
                return Shape(self.label, "point", self.points)
            case _:
                return Shape(self.label, "other", self.points)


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
    shapes = [shape.plain() for shape in file.shapes]
    film = PureWindowsPath(file.image)
    name = film.as_posix() if film.parts[:1] == ("..",) else film.name
    sheet = Sheet(
        name, (file.height, file.width), shapes, shown="prelabel" if checked else "unknown"
    )
    return from_sheets([sheet], protocol)


def write(folder: Path, exports: list[Export], protocol: Protocol) -> None:
    for export in exports:
        (folder / f"{Path(export.film).stem}{SUFFIX}").write_bytes(encode(export))


def encode(export: Export) -> bytes:
    shapes: list[dict[str, object]] = [
        {
            "label": name,
            "points": points,
            "shape_type": "polygon" if len(points) > 1 else "point",
            "group_id": None,
            "flags": {},
        }
        for name, points in export.parts
    ]
    height, width = export.size
    content = {
        "version": "5.0.0",
        "flags": {CHECKED: False} if export.prelabel else {},
        "shapes": shapes,
        "imagePath": export.film,
        "imageData": None,
        "imageHeight": height,
        "imageWidth": width,
    }
    return json.dumps(content).encode()
