"""Read mask images, which hold either one region or a pixel value for each region."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from corvet.domain.annotation import Annotation, AnnotationFile
from corvet.domain.protocol import Protocol
from corvet.errors import BadFileError
from corvet.io.annotations.geometry import region_named, unusable
from corvet.io.images import outlines, spaces
from corvet.io.images.decode import EXIF_ORIENTATION, EXIF_TURNS, decode
from corvet.util.arrays import Outline, Pixels
from corvet.util.files import is_dicom

STRAY = 0.05  # of a region's area: specks under this are dropped, and more is a second piece
MAX_EDGE = 200_000  # changes between region and background along the rows; a heart has thousands
MAX_TRACED = 2048  # pixels a side. Tracing takes 40 bytes a pixel, so a larger region is shrunk.
DARK = 16  # Under this, a grey level is a region's number, or else black.


def read(path: Path, protocol: Protocol, region: str | None) -> AnnotationFile:
    if not protocol.regions:
        raise BadFileError(path, f"a mask, and {protocol.name} has no regions. Take it out")
    try:
        names = list(protocol.regions) if region is None else [region_named(region, protocol)]
    except ValueError as error:
        raise BadFileError(path, f"lies in a folder of masks, and {error}") from None
    pixels = _visible(path, numbers=region is None, alone=len(names) == 1)
    if not pixels.any():
        raise BadFileError(path, "the mask is empty. Draw the region, or take the file out")
    image = re.sub(r"(?i)[_\- ]mask$", "", path.stem)
    result = AnnotationFile()
    for name, mask in _masks(path, pixels, names):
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
    """Outline a mask's one piece. Cheap checks come first, since tracing takes much memory."""
    if np.count_nonzero(mask[:, 1:] != mask[:, :-1]) > MAX_EDGE:
        raise ValueError(f"{name} is speckled. Draw it as one solid piece")
    pieces, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    rings = []
    if pieces:
        _check_one_piece(list(map(_pixels_in, pieces)), name)
        rings = _rings_in(mask, *cv2.boundingRect(max(pieces, key=cv2.contourArea)))
    rings = rings or [np.zeros((3, 2))]
    # Smoothing parts the pieces that only a thread joins.
    _check_one_piece([cv2.contourArea(ring.astype(np.float32)) for ring in rings], name)
    if problem := unusable(rings[0], name):
        raise ValueError(problem)
    return outlines.simplified(rings[0])


def _pixels_in(contour: np.ndarray) -> float:
    """Estimate a piece's area. Its contour runs through its edge pixels. Dust counts as none."""
    area = cv2.contourArea(contour)
    return area + cv2.arcLength(contour, closed=True) / 2 if area else 0


def _check_one_piece(areas: list[float], name: str) -> None:
    if sum(areas) > (1 + STRAY) * max(areas):
        raise ValueError(f"{name} is in {len(areas)} pieces. Draw it as one")


def _rings_in(mask: outlines.Mask, left: int, top: int, width: int, height: int) -> list[Outline]:
    crop = np.ascontiguousarray(mask[top : top + height, left : left + width])
    if (zoom := MAX_TRACED / max(width, height)) < 1:
        size = math.ceil(width * zoom), math.ceil(height * zoom)
        crop = cv2.resize(crop.view(np.uint8) * 255, size, interpolation=cv2.INTER_AREA) > 127
    back, corner = spaces.resizing(crop.shape, (height, width)), np.array([left, top])
    return [spaces.apply(back, ring) + corner for ring in outlines.of_mask(crop)]


def _visible(path: Path, *, numbers: bool, alone: bool) -> Pixels:
    """Decode a mask, with black where it is transparent, whatever colour is stored there."""
    pixels = decode(path, numbers=numbers).pixels
    opacity = _opacity(path)
    if opacity is None or opacity.min() == opacity.max():
        return pixels
    if not alone:
        return np.where(opacity > opacity.max() // 2, pixels, 0)
    shown = cv2.multiply(pixels, opacity, scale=1 / 255, dtype=cv2.CV_8U)
    # A region that is painted in black shows only by its opacity.
    return np.asarray(shown if shown.max() >= DARK else opacity)


def _opacity(path: Path) -> Pixels | None:
    if is_dicom(path):
        return None
    with Image.open(path) as image:
        if not image.has_transparency_data:
            return None
        alpha = (image if "A" in image.getbands() else image.convert("RGBA")).getchannel("A")
        turn = EXIF_TURNS.get(image.getexif().get(EXIF_ORIENTATION, 1))
        return np.asarray(alpha if turn is None else alpha.transpose(turn))


def _masks(path: Path, pixels: Pixels, names: list[str]) -> Iterator[tuple[str, outlines.Mask]]:
    """Yield each region's mask in turn, so that only one is in memory."""
    if len(names) == 1:
        yield names[0], _two_toned(path, pixels)
        return
    if pixels.max() > len(names) or path.suffix.lower() in (".jpg", ".jpeg"):
        key = ", ".join(f"{number} for {name}" for number, name in enumerate(names, 1))
        raise BadFileError(
            path,
            f"a mask of several regions must be a PNG that holds only 0, {key}. "
            "Put a mask of one region in masks/REGION/, and a film in a folder of another name",
        )
    for number, name in enumerate(names, 1):
        if (mask := pixels == number).any():
            yield name, mask


def _two_toned(path: Path, pixels: Pixels) -> outlines.Mask:
    """Threshold a mask of one region. JPEG and smoothing may leave greys, but only at its edge."""
    top = float(pixels.max())
    mask = pixels > top / 2
    greys = np.sum((pixels > 0.2 * top) & (pixels < 0.8 * top))
    numbered = 1 < top < DARK and np.any((pixels > 0) & (pixels < top))
    if greys > 0.3 * mask.sum() or numbered:
        raise BadFileError(
            path,
            "lies in a folder of masks, and has more than two tones. Save the region alone, "
            "light on black, and keep films in a folder of another name",
        )
    corners = mask[[0, 0, -1, -1], [0, -1, 0, -1]]
    if corners.sum() > 2:
        raise BadFileError(
            path,
            "the mask's background is light, or its region is transparent. "
            "Save the region light on black, or on a transparent ground",
        )
    return mask
