"""Read and write COCO's JSON, with key points and segmentations."""

import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pydantic import PositiveInt

from corvet.domain.annotation import AnnotationFile
from corvet.domain.protocol import Protocol
from corvet.domain.read import in_order
from corvet.io.annotations.label_studio_names import FilmName, in_coco
from corvet.io.annotations.runs import check_size, outlined, unrolled
from corvet.io.annotations.sheets import Export, Foreign, Many, Shape, Sheet, from_sheets, validated
from corvet.io.images.outlines import Mask


class _Image(Foreign):
    id: int | str
    file_name: str
    width: PositiveInt | None  # Label Studio gives none for a film that nobody has drawn on.
    height: PositiveInt | None


class _Category(Foreign):
    id: int | str
    name: str
    keypoints: Many[str] = []


class _Runs(Foreign):
    size: tuple[PositiveInt, PositiveInt]
    counts: Many[int] | str

    def mask(self) -> Mask:
        """Decode the run lengths, which in COCO go down the columns."""
        if isinstance(self.counts, list):
            return unrolled(self.counts, *self.size[::-1]).T
        from pycocotools import mask

        check_size(*self.size)
        packed: Any = {"size": list(self.size), "counts": self.counts}
        # pycocotools leaves unfilled pixels uninitialised, so the runs must round-trip.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pixels = mask.decode(packed) == 1
        if mask.encode(np.asfortranarray(pixels, np.uint8))["counts"] != self.counts.encode():
            raise ValueError("a mask's runs do not fill it. Export it again")
        return np.asarray(pixels)


class _Annotation(Foreign):
    image_id: int | str
    category_id: int | str
    keypoints: Many[float] | None = None
    segmentation: Many[Many[float]] | _Runs | None = None
    score: float | None = None


class _File(Foreign):
    images: Many[_Image]
    categories: Many[_Category]
    annotations: Many[_Annotation]
    info: Any = None

    def sheet(self, image: _Image) -> Sheet:
        film = FilmName(image.file_name)
        if isinstance(self.info, dict) and self.info.get("contributor") == "Label Studio":
            film = in_coco(image.file_name)
        size = (image.height, image.width) if image.height and image.width else None
        return Sheet(film.name, size, uploaded=film.uploaded)


def read(path: Path, content: Any, protocol: Protocol) -> AnnotationFile:
    file = validated(path, content, _File, "COCO")
    sheets = {image.id: file.sheet(image) for image in file.images}
    categories = {category.id: category for category in file.categories}
    if len(sheets) < len(file.images) or len(categories) < len(file.categories):
        return AnnotationFile(refusals=["two images or categories have one id. Export it again"])
    refusals = []
    for number, annotation in enumerate(file.annotations, 1):
        if annotation.image_id not in sheets or annotation.category_id not in categories:
            refusals.append(f"annotation {number} has an image or category that is not listed")
            continue
        sheet = sheets[annotation.image_id]
        try:
            sheet.shapes += _shapes(annotation, categories[annotation.category_id], sheet)
        except ValueError as error:
            sheet.faults.append(str(error))
    result = from_sheets(list(sheets.values()), protocol)
    result.refusals += refusals
    return result


def _shapes(annotation: _Annotation, category: _Category, sheet: Sheet) -> Iterator[Shape]:
    if annotation.score is not None:
        raise ValueError(f"{category.name} has a score, so a model drew it. Have a reader check it")
    if annotation.keypoints and category.keypoints:
        if len(annotation.keypoints) != 3 * len(category.keypoints):
            raise ValueError(f"{category.name} has other key points than it names. Export it again")
        points = zip(category.keypoints, np.reshape(annotation.keypoints, (-1, 3)), strict=True)
        yield from (Shape(name, "point", [(x, y)]) for name, (x, y, visible) in points if visible)
    elif isinstance(annotation.segmentation, _Runs):
        if annotation.segmentation.size != sheet.size:
            raise ValueError(f"{category.name} is a mask of another size. Export it again")
        yield outlined(category.name, annotation.segmentation.mask())
    else:
        for flat in annotation.segmentation or [[]]:
            if len(flat) % 2:
                yield Shape(category.name, "other", [])
            else:
                yield Shape(category.name, "polygon", flat)


def write(folder: Path, exports: list[Export], protocol: Protocol) -> None:
    categories: list[dict[str, object]] = [{"name": name} for name in protocol.regions]
    if protocol.landmarks:
        skeleton = [[end + 1 for end in protocol.ends(line)] for line in protocol.lines]
        categories.append(
            {"name": protocol.name, "keypoints": list(protocol.landmarks), "skeleton": skeleton}
        )
    images, annotations = [], []
    for number, export in enumerate(exports, 1):
        height, width = export.size[:2]
        images.append({"file_name": Path(export.film).name, "height": height, "width": width})
        for annotation in _annotations(export, protocol):
            annotations.append({"image_id": number, "iscrowd": 0, **annotation})
    content: dict[str, object] = {"info": {}, "licenses": []}
    lists = {"images": images, "categories": categories, "annotations": annotations}
    for key, entries in lists.items():
        content[key] = [{"id": number, **entry} for number, entry in enumerate(entries, 1)]
    (folder / "annotations.json").write_text(json.dumps(content), encoding="utf-8")


def _annotations(export: Export, protocol: Protocol) -> Iterator[dict[str, object]]:
    def frame(points: np.ndarray, category: int) -> dict[str, object]:
        box = [*points.min(axis=0).tolist(), *np.ptp(points, axis=0).tolist()]
        return {"category_id": category, "bbox": box, "area": box[2] * box[3]}

    for number, name in enumerate(protocol.regions, 1):
        outline = np.array(export.drawn.regions.get(name, []))
        if len(outline):
            area = cv2.contourArea(outline.astype(np.float32))
            polygon = {"segmentation": [outline.ravel().tolist()], "area": area}
            yield frame(outline, number) | polygon
    if export.drawn.points:
        points = in_order(export.drawn.points, protocol)
        flat = [value for x, y in points.tolist() for value in (x, y, 2)]
        placed = {"keypoints": flat, "num_keypoints": len(points), "segmentation": []}
        yield frame(points, len(protocol.regions) + 1) | placed
