"""A DICOM file's picture, as a viewer shows it."""

import io
import logging
import warnings
import zlib
from pathlib import Path
from typing import Any

import cv2
from pydicom import Dataset, dcmread, filereader, uid
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import pixel_array

from corvet.errors import BadFileError
from corvet.io.images.dicom_greys import greys
from corvet.io.images.dicom_header import MONOCHROME, flawed_tag, settle_header
from corvet.io.images.dicom_values import number, numbers
from corvet.io.images.jpeg_ls import decode_frame
from corvet.io.images.limits import MAX_PIXELS, check_shape
from corvet.util.arrays import Pixels

MAX_ASPECT = 8  # of a pixel
SPACING_TAGS = ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing")
# pydicom would take a slower decoder for these.
DECODERS = {uid.JPEGBaseline8Bit: "pillow"}
for jpeg_ls in uid.JPEGLSTransferSyntaxes:
    get_decoder(jpeg_ls).add_plugin("imagecodecs", (decode_frame.__module__, "decode_frame"))
    DECODERS[jpeg_ls] = "imagecodecs"

# Its complaints quote the tags, which name people.
warnings.filterwarnings("ignore", module=r"pydicom\b")
logging.getLogger("pydicom").disabled = logging.getLogger("pydicom.pixels").disabled = True


def read_dataset(path: Path) -> Dataset:
    content = path.read_bytes()
    if content[128:132] == b"DICM":
        (file := io.BytesIO(content)).seek(132)
        meta = filereader.read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
        if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
            _check_inflated(path, memoryview(content)[file.tell() :])
    dataset = dcmread(io.BytesIO(content), force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        syntaxes = uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian
        dataset.file_meta.TransferSyntaxUID = syntaxes[bool(dataset.original_encoding[0])]
    return dataset


def _check_inflated(path: Path, packed: memoryview) -> None:
    """pydicom inflates the whole file, however large that makes it."""
    most = 3 * MAX_PIXELS
    if len(zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, most)) == most:
        raise BadFileError(path, f"inflates past {most:,} bytes. Export it again", "over_limit")


def picture(path: Path, dataset: Dataset) -> Pixels:
    states_sign = number(dataset, "PixelRepresentation") is not None
    settle_header(path, dataset)
    is_grey = dataset.PhotometricInterpretation in MONOCHROME and dataset.SamplesPerPixel == 1
    # pydicom would drop the high bits whatever HighBit says.
    options: dict[str, Any] = {"correct_unused_bits": False} if is_grey else {}
    plugin = DECODERS.get(dataset.file_meta.TransferSyntaxUID, "")
    cells = pixel_array(dataset, index=0, decoding_plugin=plugin, **options)
    cells = cells.astype(cells.dtype.newbyteorder("="), copy=False)
    if not states_sign and cells.max() >= 2**15:  # Only these read differently if they are signed.
        raise flawed_tag(path, "PixelRepresentation")
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        cells = apply_color_lut(cells, dataset)
    if cells.ndim == 3:
        return _with_square_pixels(path, dataset, cv2.cvtColor(cells, cv2.COLOR_RGB2GRAY))
    return _with_square_pixels(path, dataset, greys(path, dataset, cells))


def spacing_mm(dataset: Dataset) -> float | None:
    """The side of a pixel in the decoded picture, whose pixels are square."""
    size = _pixel_size(dataset, SPACING_TAGS)
    return min(size) if size else None


def _pixel_size(dataset: Dataset, keywords: tuple[str, ...]) -> tuple[float, float] | None:
    """Down and across, from the first of these tags that is filled in."""
    for keyword in keywords:
        size = numbers(dataset, keyword)
        if len(size) == 2 and min(size) > 0:
            return size[0], size[1]
    return None


def _with_square_pixels(path: Path, dataset: Dataset, pixels: Pixels) -> Pixels:
    """The coarser axis is stretched, so that no detail is lost."""
    down, across = _pixel_size(dataset, (*SPACING_TAGS, "PixelAspectRatio")) or (1, 1)
    if not 1 / MAX_ASPECT <= down / across <= MAX_ASPECT:
        raise BadFileError(path, f"states pixels of {across:g} x {down:g}. Export it again")
    finer, (height, width) = min(down, across), pixels.shape
    size = round(width * across / finer), round(height * down / finer)
    check_shape(path, *size)
    return pixels if size == (width, height) else cv2.resize(pixels, size)
