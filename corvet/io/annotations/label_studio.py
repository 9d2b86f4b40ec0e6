"""Read and write Label Studio's JSON tasks, in which a coordinate is a percentage of its axis."""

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
        account = self.completed_by
        if account is None:
            return None
        if isinstance(account, int):
            account = _Account(id=account)
        return plain_name(account.email) or f"label studio {account.id}"


class _Task(Foreign):
    data: dict[str, Any]
    annotations: list[_Annotation] = []


def read(path: Path, content: Any, protocol: Protocol) -> AnnotationFile:
    listed = content if isinstance(content, list) else [content]
    tasks = validated(path, listed, list[_Task], "Label Studio")
    sheets = [
        _sheet(task, annotation)
        for task in tasks
        for annotation in task.annotations
        if not annotation.was_cancelled
    ]
    readers = {sheet.reader or "" for sheet in sheets}
    account = readers.pop() if len(readers) == 1 else None
    if account:
        for sheet in sheets:
            sheet.reader = None
    result = from_sheets(sheets, protocol)
    result.account = account
    return result


def _sheet(task: _Task, annotation: _Annotation) -> Sheet:
    time = annotation.updated_at.isoformat() if annotation.updated_at else None
    sheet = Sheet(_image(task.data), None, reader=annotation.reader, time=time)
    origins = set()
    for result in annotation.result:
        if result.type == "brushlabels":
            sheet.faults.append("a brush mask is not read. Draw a polygon, or export it as PNG")
        for shape in result.value.shapes():
            if result.image_rotation or not (result.original_width and result.original_height):
                cause = (
                    "was drawn on a turned image" if result.image_rotation else "has no image size"
                )
                sheet.faults.append(f"{shape.label} {cause}. Draw it on the image as it is")
                continue
            sheet.size = result.original_height, result.original_width
            percent = np.reshape(shape.points, (-1, 2))
            sheet.shapes.append(shape._replace(points=percent * sheet.size[::-1] / 100))
            origins.add(result.origin)
    if annotation.parent_prediction or origins & {"prediction", "prediction-changed"}:
        sheet.shown = "prelabel"
        sheet.untouched = origins == {"prediction"}
    return sheet


def _image(data: dict[str, Any]) -> str:
    """Return a local file's path, or else the file's name without its upload prefix."""
    address = str(data.get("image") or next(iter(data.values()), "")).replace("[", "%5B")
    parts = urlsplit(address.replace("]", "%5D"))
    if local := parse_qs(parts.query).get("d"):
        return local[0]
    name = PurePosixPath(unquote(parts.path)).name
    return re.sub(r"^[0-9a-f]{8}-", "", name) if "/upload/" in parts.path else name


def write(folder: Path, exports: list[Export], protocol: Protocol) -> None:
    tasks = []
    for export in exports:
        work = [{"result": list(_results(export))}] if export.parts else []
        data = {"image": f"{LOCAL_FILES}images/{Path(export.film).name}"}
        tasks.append({"data": data, "predictions" if export.prelabel else "annotations": work})
    (folder / "tasks.json").write_text(json.dumps(tasks), encoding="utf-8")
    (folder / "labelling-config.txt").write_text(labelling_config(protocol), encoding="utf-8")


def _results(export: Export) -> Iterator[dict[str, object]]:
    height, width = export.size
    frame = {"original_width": width, "original_height": height, "image_rotation": 0}
    for name, corners in export.parts:
        percent = [(100 * x / width, 100 * y / height) for x, y in corners]
        value: dict[str, object]
        if len(percent) > 1:
            kind, tool = "polygonlabels", "regions"
            value = {"points": percent, "closed": True}
        else:
            kind, tool = "keypointlabels", "landmarks"
            value = {"x": percent[0][0], "y": percent[0][1], "width": 0.5}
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
