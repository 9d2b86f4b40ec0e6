"""Label Studio's JSON tasks, in which a coordinate is a percentage of its axis."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit
from xml.etree import ElementTree

import numpy as np
from pydantic import PositiveInt

from corvet.domain.annotation import AnnotationFile
from corvet.domain.names import plain_name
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

LOCAL_FILES = "/data/local-files/?d="


class _Value(Foreign):
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    rotation: float = 0
    points: list[tuple[float, float]] = []
    keypointlabels: list[str] = []
    polygonlabels: list[str] = []
    rectanglelabels: list[str] = []

    def shapes(self) -> Iterator[Shape]:
        yield from (Shape(name, "point", [(self.x, self.y)]) for name in self.keypointlabels)
        yield from (Shape(name, "polygon", self.points) for name in self.polygonlabels)
        for name in self.rectanglelabels:
            box = rectangle(name, self.x, self.y, self.x + self.width, self.y + self.height)
            yield box._replace(kind="other") if self.rotation else box


class _Result(Foreign):
    type: str = ""
    value: _Value = _Value()
    original_width: PositiveInt | None = None
    original_height: PositiveInt | None = None
    image_rotation: float = 0
    origin: str = ""


class _Account(Foreign):
    id: int = 0
    email: str = ""


class _Annotation(Foreign):
    result: list[_Result] = []
    was_cancelled: bool = False
    completed_by: int | _Account | None = None
    parent_prediction: int | None = None
    updated_at: datetime | None = None

    @property
    def reader(self) -> str | None:
        by = _Account(id=given) if isinstance(given := self.completed_by, int) else given
        return (plain_name(by.email) or f"label studio {by.id}") if by else None


class _Task(Foreign):
    data: dict[str, Any]
    annotations: list[_Annotation] = []


def read(path: Path, content: Any, protocol: Protocol) -> AnnotationFile:
    listed = content if isinstance(content, list) else [content]
    tasks = validated(path, listed, list[_Task], "Label Studio")
    sheets = [
        _sheet(task, one) for task in tasks for one in task.annotations if not one.was_cancelled
    ]
    readers = {sheet.reader or "" for sheet in sheets}
    account = readers.pop() if len(readers) == 1 else None
    for sheet in sheets if account else ():
        sheet.reader = None
    result = from_sheets(sheets, protocol)
    result.account = account
    return result


def _sheet(task: _Task, annotation: _Annotation) -> Sheet:
    sheet, origins = Sheet(_image(task.data), None, reader=annotation.reader), set()
    sheet.time = annotation.updated_at.isoformat() if annotation.updated_at else None
    for one in annotation.result:
        if one.type == "brushlabels":
            sheet.faults.append("a brush mask is not read. Draw a polygon, or export it as PNG")
        for shape in one.value.shapes():
            if one.image_rotation or not (one.original_width and one.original_height):
                cause = "was drawn on a turned image" if one.image_rotation else "has no image size"
                sheet.faults.append(f"{shape.label} {cause}. Draw it on the image as it is")
                continue
            sheet.size, percent = (
                (one.original_height, one.original_width),
                np.reshape(shape.points, (-1, 2)),
            )
            sheet.shapes.append(shape._replace(points=percent * sheet.size[::-1] / 100))
            origins.add(one.origin)
    if annotation.parent_prediction or origins & {"prediction", "prediction-changed"}:
        sheet.shown, sheet.untouched = "prelabel", origins == {"prediction"}
    return sheet


def _image(data: dict[str, Any]) -> str:
    """The file's name, less the prefix that an upload is given; or a local file's path."""
    address = str(data.get("image") or next(iter(data.values()), "")).replace("[", "%5B")
    parts = urlsplit(address.replace("]", "%5D"))
    if local := parse_qs(parts.query).get("d"):
        return local[0]
    name = PurePosixPath(unquote(parts.path)).name
    return re.sub(r"^[0-9a-f]{8}-", "", name) if "/upload/" in parts.path else name


def write(folder: Path, exports: list[Export], protocol: Protocol) -> None:
    tasks = []
    for one in exports:
        work = [{"result": list(_results(one))}] if one.parts else []
        data = {"image": f"{LOCAL_FILES}images/{Path(one.film).name}"}
        tasks.append({"data": data, "predictions" if one.prelabel else "annotations": work})
    (folder / "tasks.json").write_text(json.dumps(tasks), encoding="utf-8")
    (folder / "labelling-config.txt").write_text(labelling_config(protocol), encoding="utf-8")


def _results(export: Export) -> Iterator[dict[str, object]]:
    height, width = export.size
    for name, corners in export.parts:
        percent = [(100 * x / width, 100 * y / height) for x, y in corners]
        kind, tool = (
            ("polygonlabels", "regions") if percent[1:] else ("keypointlabels", "landmarks")
        )
        point = {"x": percent[0][0], "y": percent[0][1], "width": 0.5}
        value: dict[str, Any] = {"points": percent, "closed": True} if percent[1:] else point
        frame = {"original_width": width, "original_height": height, "image_rotation": 0}
        named = {"id": name, "type": kind, "from_name": tool, "to_name": "image"}
        yield {**named, **frame, "value": value | {kind: [name]}}


def labelling_config(protocol: Protocol) -> str:
    view = ElementTree.Element("View")
    controls = dict.fromkeys(
        ("zoom", "zoomControl", "brightnessControl", "contrastControl"), "true"
    )
    ElementTree.SubElement(view, "Image", controls, name="image", value="$image")
    for tag, tool in (("KeyPointLabels", "landmarks"), ("PolygonLabels", "regions")):
        if names := getattr(protocol, tool):
            labels = ElementTree.SubElement(view, tag, name=tool, toName="image", maxUsages="1")
            for name, hint in names.items():
                ElementTree.SubElement(labels, "Label", value=name, hint=hint)
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode") + "\n"
