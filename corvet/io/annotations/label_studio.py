"""Read and write Label Studio's JSON tasks, in which a coordinate is a percentage of its axis."""

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from pydantic import AliasChoices, Field, PositiveInt, RootModel

from corvet.domain.annotation import AnnotationFile
from corvet.domain.names import plain_name
from corvet.domain.protocol import Protocol
from corvet.io.annotations.label_studio_names import in_task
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
from corvet.io.images import spaces

LOCAL_FILES = "/data/local-files/?d="
TOOLS = ("keypoint", "polygon", "rectangle", "ellipse", "vector", "brush", "bitmask")
LABEL_KEYS = ("labels", *(f"{tool}labels" for tool in TOOLS))


class _Value(Foreign):
    # Label Studio writes null for a coordinate that it could not compute.
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    rotation: float | None = None
    points: Many[tuple[float | None, float | None]] | None = None
    labels: Many[str] | None = Field(None, validation_alias=AliasChoices(*LABEL_KEYS))

    def shape(self, label: str, tool: str, size: tuple[int, int]) -> Shape:
        """Give the shape in pixels. A coordinate that is missing becomes NaN."""
        scale = np.array(size[::-1]) / 100
        corner = np.array([self.x, self.y], float) * scale
        match tool:
            case "keypoint":
                return Shape(label, "point", [corner])
            case "polygon":
                corners = np.array(self.points or [], float).reshape(-1, 2)
                return Shape(label, "polygon", corners * scale)
            case "rectangle":  # It turns about its first corner.
                box = rectangle(label, 0, 0, *np.array([self.width, self.height], float) * scale)
                return box._replace(points=box.points @ spaces.turn(self.rotation or 0).T + corner)
            case _:
                return Shape(label, "other", [])


class _Result(Foreign):
    id: str | int | None = None
    type: str = ""
    value: _Value | None = None
    original_width: PositiveInt | None = None
    original_height: PositiveInt | None = None
    origin: str = ""

    @property
    def labels(self) -> list[str]:
        if self.value and self.value.labels:
            return self.value.labels
        return []

    @property
    def tool(self) -> str:
        """The tool that drew it. It is empty for a `Labels` tag, which only names a shape."""
        tool = self.type.removesuffix("labels")
        return tool if tool in TOOLS else ""


class _Account(Foreign):
    id: int = 0
    email: str = ""


class _Annotation(Foreign):
    result: Many[_Result] = []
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
    annotations: Many[_Annotation] = []


def read(path: Path, content: Any, protocol: Protocol) -> AnnotationFile:
    listed = content if isinstance(content, list) else [content]
    tasks = validated(path, listed, RootModel[Many[_Task]], "Label Studio").root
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
    """A result's `image_rotation` is ignored. It records the view, and x and y are the file's."""
    time = annotation.updated_at.isoformat() if annotation.updated_at else None
    film = in_task(task.data)
    sheet = Sheet(film.name, None, reader=annotation.reader, time=time, uploaded=film.uploaded)
    # A `Labels` tag gives its names in a result of its own, with the id of the shape.
    named = {result.id: result.labels for result in annotation.result if result.type == "labels"}
    origins = set()
    for result in annotation.result:
        if not (result.tool and result.value):
            continue
        labels = result.labels or named.get(result.id)
        if result.tool in ("brush", "bitmask"):
            sheet.faults.append("a brush mask is not read. Draw a polygon, or export it as PNG")
        elif not labels:
            sheet.faults.append(f"a {result.tool} has no label. Give it one, or delete it")
        elif not (result.original_width and result.original_height):
            sheet.faults.append(f"{labels[0]} has no image size. Draw it again")
        else:
            sheet.size = result.original_height, result.original_width
            shape = result.value.shape(labels[0], result.tool, sheet.size)
            if len(labels) > 1:
                sheet.faults.append(f"one {result.tool} is called {' and '.join(labels)}. Keep one")
            elif np.isnan(shape.points).any():
                sheet.faults.append(f"{shape.label} has no x or y. Draw it again")
            else:
                sheet.shapes.append(shape)
                origins.add(result.origin)
    if annotation.parent_prediction or origins & {"prediction", "prediction-changed"}:
        sheet.shown = "prelabel"
        sheet.untouched = origins == {"prediction"}
    return sheet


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
            for number, (name, hint) in enumerate(names.items()):
                # Label Studio's COCO export fails unless each key point has its place in the list.
                order = {"model_index": str(number)} if tool == "landmarks" else {}
                ElementTree.SubElement(labels, "Label", order, value=name, hint=hint)
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode") + "\n"
