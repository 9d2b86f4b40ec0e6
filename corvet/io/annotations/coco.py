"""COCO's JSON, with key points and segmentations."""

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
from corvet.io.annotations.runs import check_size, outlined, unrolled
from corvet.io.annotations.sheets import Export, Foreign, Shape, Sheet, from_sheets, validated
from corvet.io.images.outlines import Mask


class _Image(Foreign):
    id: int | str
    file_name: str
    width: PositiveInt
    height: PositiveInt


class _Category(Foreign):
    id: int | str
    name: str
    keypoints: list[str] = []


class _Runs(Foreign):
    size: tuple[PositiveInt, PositiveInt]
    counts: list[int] | str

    def mask(self) -> Mask:
        """COCO's runs go down the columns."""
        if isinstance(self.counts, list):
            return unrolled(self.counts, *self.size[::-1]).T
        from pycocotools import mask

        check_size(*self.size)
        packed: Any = {"size": list(self.size), "counts": self.counts}
        # The library leaves unfilled pixels as it finds them, so the runs must round-trip.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            found = mask.decode(packed) == 1
        if mask.encode(np.asfortranarray(found, np.uint8))["counts"] != self.counts.encode():
            raise ValueError("a mask's runs do not fill it. Export it again")
        return np.asarray(found)


class _Annotation(Foreign):
    image_id: int | str
    category_id: int | str
    keypoints: list[float] | None = None
    segmentation: list[list[float]] | _Runs | None = None
    score: float | None = None


class _File(Foreign):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]


def read(path: Path, content: Any, protocol: Protocol) -> AnnotationFile:
    file, refusals = validated(path, content, _File, "COCO"), []
    sheets = {one.id: Sheet(one.file_name, (one.height, one.width)) for one in file.images}
    categories = {one.id: one for one in file.categories}
    if len(sheets) < len(file.images) or len(categories) < len(file.categories):
        return AnnotationFile(refusals=["two images or categories have one id. Export it again"])
    for number, one in enumerate(file.annotations, 1):
        if one.image_id not in sheets or one.category_id not in categories:
            refusals.append(f"annotation {number} has an image or category that is not listed")
            continue
        sheet = sheets[one.image_id]
        try:
            sheet.shapes += _shapes(one, categories[one.category_id], sheet)
        except ValueError as error:
            sheet.faults.append(str(error))
    result = from_sheets(list(sheets.values()), protocol)
    result.refusals += refusals
    return result


def _shapes(one: _Annotation, category: _Category, sheet: Sheet) -> Iterator[Shape]:
    if one.score is not None:
        raise ValueError(f"{category.name} has a score, so a model drew it. Have a reader check it")
    if one.keypoints and category.keypoints:
        if len(one.keypoints) != 3 * len(category.keypoints):
            raise ValueError(f"{category.name} has other key points than it names. Export it again")
        points = zip(category.keypoints, np.reshape(one.keypoints, (-1, 3)), strict=True)
        yield from (Shape(name, "point", [(x, y)]) for name, (x, y, seen) in points if seen)
    elif isinstance(one.segmentation, _Runs):
        if one.segmentation.size != sheet.size:
            raise ValueError(f"{category.name} is a mask of another size. Export it again")
        yield outlined(category.name, one.segmentation.mask())
    else:
        for flat in one.segmentation or [[]]:
            yield Shape(
                category.name, "other" if len(flat) % 2 else "polygon", flat[len(flat) % 2 :]
            )


def write(folder: Path, exports: list[Export], protocol: Protocol) -> None:
    bones = [[end + 1 for end in protocol.ends(line)] for line in protocol.lines]
    categories: list[dict[str, object]] = [{"name": name} for name in protocol.regions]
    if protocol.landmarks:
        categories.append(
            {"name": protocol.name, "keypoints": list(protocol.landmarks), "skeleton": bones}
        )
    images = [
        {"file_name": Path(o.film).name, "height": o.size[0], "width": o.size[1]} for o in exports
    ]
    annotations = [
        {"image_id": number, "iscrowd": 0, **annotation}
        for number, one in enumerate(exports, 1)
        for annotation in _annotations(one, protocol)
    ]
    lists = {"images": images, "categories": categories, "annotations": annotations}
    content = {
        key: [{"id": n, **one} for n, one in enumerate(listed, 1)] for key, listed in lists.items()
    }
    text = json.dumps({"info": {}, "licenses": [], **content})
    (folder / "annotations.json").write_text(text, encoding="utf-8")


def _annotations(export: Export, protocol: Protocol) -> Iterator[dict[str, object]]:
    def frame(points: np.ndarray, category: int) -> dict[str, object]:
        box = [*points.min(axis=0).tolist(), *np.ptp(points, axis=0).tolist()]
        return {"category_id": category, "bbox": box, "area": box[2] * box[3]}

    for number, name in enumerate(protocol.regions, 1):
        if len(outline := np.array(export.drawn.regions.get(name, []))):
            area = cv2.contourArea(outline.astype(np.float32))
            yield frame(outline, number) | {
                "segmentation": [outline.ravel().tolist()],
                "area": area,
            }
    if export.drawn.points:
        points = in_order(export.drawn.points, protocol)
        flat = [value for x, y in points.tolist() for value in (x, y, 2)]
        placed = {"keypoints": flat, "num_keypoints": len(points), "segmentation": []}
        yield frame(points, len(protocol.regions) + 1) | placed
