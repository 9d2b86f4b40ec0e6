"""Read and write CVAT's XML for images, version 1.1."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, ParseError, SubElement, indent

import numpy as np
from defusedxml.ElementTree import fromstring

from corvet.domain.annotation import AnnotationFile
from corvet.domain.protocol import Protocol
from corvet.errors import BadFileError
from corvet.io.annotations.runs import outlined, unrolled
from corvet.io.annotations.sheets import Export, Shape, Sheet, from_sheets, rectangle
from corvet.io.images import spaces
from corvet.io.tables import quoted

MEMBER = "annotations.xml"  # in the zip that CVAT exports
ADVICE = 'Export it as "CVAT for images 1.1"'


def read(path: Path, content: bytes, protocol: Protocol) -> AnnotationFile:
    try:
        root = fromstring(content, forbid_dtd=True)
        sheets = [_sheet(image) for image in root.findall("image")]
    except (ParseError, LookupError, ValueError) as error:
        raise BadFileError(path, f"not CVAT's XML ({error}). {ADVICE}") from None
    if root.tag != "annotations" or not sheets:
        raise BadFileError(path, f"XML that lists no image. {ADVICE}")
    if root.find("meta/project") is not None:
        _refuse_renamed(root.findall("image"), sheets)
    return from_sheets(sheets, protocol)


def _refuse_renamed(images: list[Element], sheets: list[Sheet]) -> None:
    """Refuse the names that a project's export may have made up.

    CVAT calls a second `rex.jpg` in a subset `rex_1.jpg`, or `rex_1_1.jpg` if that is taken, and
    keeps no record of it. A film that really has that name looks the same.
    """
    places = []  # each image's subset, stem, and task with suffix
    for number, image in enumerate(images):
        stem, _, suffix = image.attrib["name"].rpartition(".")
        places.append((image.get("subset"), stem, (image.get("task_id", number), suffix)))
    holders: dict[tuple[str | None, str], dict[object, str]] = defaultdict(dict)
    for (subset, stem, source), sheet in zip(places, sheets, strict=True):
        holders[subset, stem][source] = sheet.image
    most = len({source for _, _, source in places})  # the copies that one name could have
    for (subset, stem, source), sheet in zip(places, sheets, strict=True):
        for pattern in (r"(.*)_([1-9]\d{0,5})", r"(.*)_([1-9]\d{0,5})_[1-9]\d*"):
            match = re.fullmatch(pattern, stem)
            if not (sheet.shapes and match and int(match[2]) < most):
                continue
            firsts = holders.get((subset, match[1]), {})
            if first := next((name for held, name in firsts.items() if held != source), None):
                sheet.shapes = []
                sheet.faults.append(
                    f"this may be CVAT's new name for a second {quoted(first)} in the project. "
                    "Export each task by itself, which keeps the films' own names"
                )


def _sheet(image: Element) -> Sheet:
    sheet = Sheet(image.attrib["name"], (int(image.attrib["height"]), int(image.attrib["width"])))
    drawn = [child for child in image if child.tag != "tag" and child.get("outside") != "1"]
    for element in drawn:
        try:
            sheet.shapes += _shapes(element)
        except (KeyError, ValueError, OverflowError) as error:
            sheet.faults.append(f"the {element.tag} {element.get('label')!r} is faulty: {error}")
    sources = {element.get("source") for element in drawn}
    if sources == {"auto"}:
        sheet.shapes, sheet.faults = [], ["a model drew all of it. Correct it in CVAT"]
    elif sources & {"auto", "semi-auto"}:
        sheet.shown = "prelabel"
    return sheet


def _shapes(element: Element) -> Iterator[Shape]:
    values, label = element.attrib, element.attrib["label"]
    match element.tag:
        case "skeleton":
            for point in element.findall("points"):
                if point.get("outside") != "1":
                    yield from _shapes(point)
        case "points":
            yield Shape(label, "point", _corners(values["points"]))
        case "polyline":
            yield Shape(label, "line", _corners(values["points"]))
        case "polygon":
            yield Shape(label, "polygon", _corners(values["points"]))
        case "box":
            box = rectangle(label, *(float(values[key]) for key in ("xtl", "ytl", "xbr", "ybr")))
            middle = np.mean(box.points, axis=0)
            rotation = spaces.turn(float(values.get("rotation", 0)))
            yield box._replace(points=(box.points - middle) @ rotation.T + middle)
        case "mask":
            left, top, height, width = (int(values[k]) for k in ("left", "top", "height", "width"))
            runs = [int(run) for run in values["rle"].split(",")]
            yield outlined(label, unrolled(runs, height, width), (left, top))
        case _:
            yield Shape(label, "other", [])


def _corners(text: str) -> list[tuple[float, float]]:
    return [(float(x), float(y)) for x, y in (pair.split(",") for pair in text.split(";"))]


def write(folder: Path, exports: list[Export], protocol: Protocol) -> None:
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    labels = SubElement(SubElement(SubElement(root, "meta"), "task"), "labels")
    kinds = dict.fromkeys(protocol.landmarks, "points") | dict.fromkeys(protocol.regions, "polygon")
    for name in kinds:
        SubElement(SubElement(labels, "label"), "name").text = name
    for number, export in enumerate(exports):
        size = {"height": str(export.size[0]), "width": str(export.size[1])}
        image = SubElement(root, "image", size, id=str(number), name=Path(export.film).name)
        for name, corners in export.parts:
            points = ";".join(f"{x:.2f},{y:.2f}" for x, y in corners)
            flags = {"source": "file", "occluded": "0", "z_order": "0"}
            SubElement(image, kinds[name], flags, label=name, points=points)
    indent(root)
    ElementTree(root).write(folder / MEMBER, "utf-8", xml_declaration=True)
    setup = [{"name": name, "type": kind, "attributes": []} for name, kind in kinds.items()]
    (folder / "cvat-labels.txt").write_text(json.dumps(setup, indent=1), encoding="utf-8")
