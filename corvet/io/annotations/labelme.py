"""Read and write labelme's JSON, which has one file for each image."""

import base64
import binascii
import io
import json
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from PIL import Image
from pydantic import Field, PositiveInt

from corvet.domain.annotation import AnnotationFile
from corvet.domain.protocol import Protocol
from corvet.io.annotations.runs import check_size, outlined
from corvet.io.annotations.sheets import (
    Export,
    Foreign,
    Many,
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
    points: Many[tuple[float, float]]
    shape_type: str | None = None
    mask: str | None = None  # a PNG in base 64, whose top left is the first point

    def plain(self) -> Shape:
        match self.shape_type or "polygon":
            case "rectangle" if len(self.points) == 2:
                return rectangle(self.label, *self.points[0], *self.points[1])
            case "mask" if self.mask and self.points:
                return self._outlined(self.mask)
            case "polygon" | "rectangle" | "oriented_rectangle":
                return Shape(self.label, "polygon", self.points)
            case "line" | "linestrip":
                return Shape(self.label, "line", self.points)
            case "point":
                return Shape(self.label, "point", self.points)
            case _:
                return Shape(self.label, "other", self.points)

    def _outlined(self, encoded: str) -> Shape:
        try:
            with Image.open(io.BytesIO(base64.b64decode(encoded)), formats=["PNG"]) as image:
                check_size(image.height, image.width)
                mask = np.asarray(image.convert("L")) > 0
        except OSError, SyntaxError, binascii.Error, Image.DecompressionBombError:
            raise ValueError(f"the mask of {self.label} is damaged. Draw it again") from None
        left, top = self.points[0]
        return outlined(self.label, mask, (round(left), round(top)))


class _File(Foreign):
    flags: dict[str, Any] | None = None
    shapes: Many[_Shape]
    image: str = Field(alias="imagePath", min_length=1)
    height: PositiveInt = Field(alias="imageHeight")
    width: PositiveInt = Field(alias="imageWidth")


def read(path: Path, content: Any, protocol: Protocol) -> AnnotationFile:
    file = validated(path, content, _File, "labelme")
    checked = (file.flags or {}).get(CHECKED)
    if checked not in (None, True):
        return AnnotationFile(notes=[f"not a read until its flag {CHECKED!r} is ticked"])
    film = PureWindowsPath(file.image)
    name = film.as_posix() if film.parts[:1] == ("..",) else film.name
    sheet = Sheet(name, (file.height, file.width), shown="prelabel" if checked else "unknown")
    for shape in file.shapes:
        try:
            sheet.shapes.append(shape.plain())
        except ValueError as error:
            sheet.faults.append(str(error))
    return from_sheets([sheet], protocol)


def write(folder: Path, exports: list[Export], protocol: Protocol) -> None:
    for export in exports:
        (folder / f"{Path(export.film).stem}{SUFFIX}").write_bytes(encode(export))


def encode(export: Export, picture: bytes | None = None) -> bytes:
    """Write one film's file. labelme shows `picture`, if given, in place of the film's file."""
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
        "imageData": base64.b64encode(picture).decode() if picture else None,
        "imageHeight": height,
        "imageWidth": width,
    }
    return json.dumps(content).encode()
