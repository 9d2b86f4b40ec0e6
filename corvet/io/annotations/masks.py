"""Read mask images, which hold either one region or a pixel value for each region."""

import re
from pathlib import Path

import cv2
import numpy as np

from corvet.domain.annotation import Annotation, AnnotationFile
from corvet.domain.protocol import Protocol
from corvet.errors import BadFileError
from corvet.io.annotations.geometry import region_named, unusable
from corvet.io.images import outlines
from corvet.io.images.decode import decode
from corvet.util.arrays import Outline, Pixels

STRAY = 0.05  # of a region's area: specks under this are dropped, and more is a second piece


def read(path: Path, protocol: Protocol, region: str | None) -> AnnotationFile:
    if not protocol.regions:
        raise BadFileError(path, f"a mask, and {protocol.name} has no regions. Take it out")
    if region is None:
        masks = _numbered(path, decode(path, numbers=True).pixels, protocol)
    else:
        try:
            masks = {region_named(region, protocol): _two_toned(path, decode(path).pixels)}
        except ValueError as error:
            raise BadFileError(path, f"lies in a folder of masks, and {error}") from None
    if not any(mask.any() for mask in masks.values()):
        raise BadFileError(path, "the mask is empty. Draw the region, or take the file out")
    image = re.sub(r"(?i)[_\- ]mask$", "", path.stem)
    result = AnnotationFile()
    for name, mask in masks.items():
        try:
            outline = one_outline(mask, name)
        except ValueError as error:
            result.refusals.append(str(error))
        else:
            result.annotations.append(
                Annotation(image, None, outline, region=name, shape=mask.shape)
            )
    return result


def one_outline(mask: outlines.Mask, name: str) -> Outline:
    rings = outlines.of_mask(mask) or [np.zeros((3, 2))]
    areas = [cv2.contourArea(ring.astype(np.float32)) for ring in rings]
    if sum(areas[1:]) > STRAY * areas[0]:
        raise ValueError(f"{name} is in {len(rings)} pieces. Draw it as one")
    if problem := unusable(rings[0], name):
        raise ValueError(problem)
    return outlines.simplified(rings[0])


def _numbered(path: Path, pixels: Pixels, protocol: Protocol) -> dict[str, outlines.Mask]:
    names = dict(enumerate(protocol.regions, 1))
    if len(names) == 1:
        return {names[1]: _two_toned(path, pixels)}
    if pixels.max() > len(names) or path.suffix.lower() in (".jpg", ".jpeg"):
        key = ", ".join(f"{number} for {name}" for number, name in names.items())
        raise BadFileError(
            path,
            f"a mask of several regions must be a PNG that holds only 0, {key}. "
            "Put a mask of one region in masks/REGION/, and a film in a folder of another name",
        )
    return {name: mask for number, name in names.items() if (mask := pixels == number).any()}


def _two_toned(path: Path, pixels: Pixels) -> outlines.Mask:
    """Threshold a mask of one region. JPEG and smoothing may leave greys, but only at its edge."""
    top = float(pixels.max())
    mask = pixels > top / 2
    greys = np.sum((pixels > 0.2 * top) & (pixels < 0.8 * top))
    numbered = 1 < top < 16 and np.any((pixels > 0) & (pixels < top))
    if greys > 0.3 * mask.sum() or numbered:
        raise BadFileError(
            path,
            "lies in a folder of masks, and has more than two tones. Save the region alone, "
            "light on black, and keep films in a folder of another name",
        )
    corners = mask[[0, 0, -1, -1], [0, -1, 0, -1]]
    if corners.sum() > 2:
        raise BadFileError(path, "the mask's background is light. Save the region light on black")
    return mask
