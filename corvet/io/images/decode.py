"""The one decoder, shared by ingestion and prediction."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from corvet.errors import BadFileError
from corvet.io.images.limits import check_file, check_shape, too_many_pixels
from corvet.io.images.viewing import carried
from corvet.util.arrays import Pixels
from corvet.util.files import is_dicom

FORMATS = ("PNG", "JPEG", "TIFF", "BMP")

# The PNG text chunk that the demo's drawn films carry.
SYNTHETIC_KEY, SYNTHETIC_VALUE = "corvet", "synthetic"
# And the one that predicted masks carry, so that they never pass for a reader's.
PREDICTED_KEY = "corvet prediction"
# The JPEG comment that overlays carry, so that drawn-on copies never pass for films.
OVERLAY_COMMENT = b"corvet overlay"

EXIF_ORIENTATION = 274
EXIF_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
DENSITIES = ("dpi", "aspect", "jfif_density", "resolution")  # as Pillow names them
TIFF_PHOTOMETRIC, TIFF_WHITE_IS_ZERO = 262, 0

# We refuse large images ourselves, below the size at which Pillow warns.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)


@dataclass(frozen=True, eq=False)
class DecodedImage:
    pixels: Pixels
    synthetic: bool = False
    pixel_spacing_mm: float | None = None


def decode(
    path: Path, *, numbers: bool = False, on_dicom: Callable[[Any], None] | None = None
) -> DecodedImage:
    """Decode the grey picture as it is displayed, at its own depth.

    `numbers` ignores a palette. `on_dicom` is given a DICOM file's dataset before any decoding.
    """
    try:
        check_file(path)
        return _dicom(path, on_dicom) if is_dicom(path) else _picture(path, numbers=numbers)
    except UnidentifiedImageError:
        reason = f"not a readable DICOM, {', '.join(FORMATS[:-1])} or {FORMATS[-1]} image"
        raise BadFileError(path, f"{reason}. Export it as one") from None
    except Image.DecompressionBombError:
        raise too_many_pixels(path) from None
    except BadFileError, MemoryError:
        raise
    except Exception as error:  # damaged files make the decoders raise nearly anything
        # Only the system's words help a user. A library's may also quote a tag that names someone.
        cause = getattr(error, "strerror", None) or "it is damaged or cut short"
        raise BadFileError(path, f"cannot be read ({cause}). Copy or export it again") from None


def _dicom(path: Path, on_dicom: Callable[[Any], None] | None) -> DecodedImage:
    from corvet.io.images import dicom  # pydicom is slow to load

    dataset = dicom.read_dataset(path)
    if on_dicom:
        on_dicom(dataset)
    return DecodedImage(dicom.picture(path, dataset), pixel_spacing_mm=dicom.spacing_mm(dataset))


def _picture(path: Path, *, numbers: bool) -> DecodedImage:
    # Given a path, Pillow maps a turned, uncompressed TIFF at the wrong width.
    with path.open("rb") as file, Image.open(file, formats=FORMATS) as image:
        _check_header(path, image)
        synthetic = image.info.get(SYNTHETIC_KEY) == SYNTHETIC_VALUE
        if (deep := carried(image)) is not None:
            return DecodedImage(deep, synthetic)
        return DecodedImage(_grey(path, image, numbers=numbers), synthetic)


def _check_header(path: Path, image: Image.Image) -> None:
    check_shape(path, *image.size)
    if image.info.get("comment") == OVERLAY_COMMENT:
        raise BadFileError(path, "an overlay that Corvet drew. Use the film itself")
    if PREDICTED_KEY in image.info:
        raise BadFileError(path, "a mask that Corvet predicted. Correct pre-labels instead")
    # Viewers ignore this, so it is not known which picture the readers would see.
    for across, down in filter(None, map(image.info.get, DENSITIES)):
        if min(across, down) > 0 and not 0.99 < float(across) / float(down) < 1.01:
            raise BadFileError(
                path, "states pixels that are not square. Export it again, or as DICOM"
            )
    # A camera's JPEG may carry a preview as a second frame; it is still one picture.
    if image.format != "MPO" and getattr(image, "is_animated", False):
        raise BadFileError(path, "holds several pages. Save each as its own file")


def _grey(path: Path, image: Image.Image, *, numbers: bool) -> Pixels:
    deep_colour = image.mode in ("RGB", "RGBA") and any(
        ";16" in str(tile.args) for tile in getattr(image, "tile", [])
    )
    if deep_colour and image.format != "BMP":
        # Pillow keeps only the high byte of 16-bit colour, which ruins 12-bit data.
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH)
        if pixels is None:
            raise ValueError("damaged pixel data")
        return pixels
    white_is_zero = getattr(image, "tag_v2", {}).get(TIFF_PHOTOMETRIC) == TIFF_WHITE_IS_ZERO
    image.load()  # which turns a TIFF, and drops its orientation tag
    # Not `exif_transpose`, which rewrites the EXIF block and fails on a flaw anywhere in it.
    if (turn := EXIF_TURNS.get(image.getexif().get(EXIF_ORIENTATION, 1))) is not None:
        image = image.transpose(turn)
    if image.mode.startswith("I;16"):
        # Pillow inverts such TIFFs at 8 bits, and not at 16.
        pixels = np.asarray(image).astype(np.uint16)
        return ~pixels if white_is_zero else pixels
    if image.mode in ("I", "F"):
        raise BadFileError(path, "has signed or 32-bit pixels. Export it at 8 or 16 bits, unsigned")
    return np.asarray(image if numbers and image.mode == "P" else image.convert("L"))
