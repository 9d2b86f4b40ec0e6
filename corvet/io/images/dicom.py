"""A DICOM file's picture, as a viewer shows it."""

import io
import logging
import warnings
import zlib
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
from pydicom import Dataset, dcmread, filereader, uid
from pydicom.encaps import get_frame
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut, apply_voi_lut
from pydicom.pixels.utils import pixel_array

from corvet.errors import BadFileError
from corvet.io.images.jpeg_ls import decode_frame, stream_size
from corvet.io.images.limits import MAX_PIXELS, check_shape
from corvet.util.arrays import Pixels

MAX_ASPECT = 8  # of a pixel
SPACING_TAGS = ("PixelSpacing", "ImagerPixelSpacing")
JPEG_FAMILY = {
    *uid.JPEGTransferSyntaxes,
    *uid.JPEGLSTransferSyntaxes,
    *uid.JPEG2000TransferSyntaxes,
}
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
    _check_header(path, dataset)
    syntax = dataset.file_meta.TransferSyntaxUID
    stored = pixel_array(dataset, index=0, decoding_plugin=DECODERS.get(syntax, ""))
    stored = stored.astype(stored.dtype.newbyteorder("="), copy=False)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        stored = apply_color_lut(stored, dataset)
    if stored.ndim == 3:
        return _with_square_pixels(path, dataset, cv2.cvtColor(stored, cv2.COLOR_RGB2GRAY))
    shown = _tones(dataset, stored.dtype).take(stored.view(f"u{stored.itemsize}"))
    return _with_square_pixels(path, dataset, shown)


def _check_header(path: Path, dataset: Dataset) -> None:
    if not dataset.get("PixelData"):
        raise BadFileError(path, "a DICOM file with no image, or one cut short. Export it again")
    check_shape(path, dataset.Columns, dataset.Rows)
    if int(dataset.get("NumberOfFrames") or 1) > 1:
        raise BadFileError(path, "holds several frames. Export each as its own file")
    if dataset.BitsAllocated not in (8, 16):
        raise BadFileError(path, f"has {dataset.BitsAllocated}-bit pixels. Export it at 8 or 16")
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax not in JPEG_FAMILY:
        return
    frame = get_frame(dataset.PixelData, 0, number_of_frames=1)
    # A decoder believes the compressed stream's own size, and not the tags'.
    if _stream_size(frame, syntax) != (dataset.Columns, dataset.Rows):
        raise BadFileError(path, "its compressed image is not of the stated size. Export it again")
    if b"\xff\xd9" not in frame[-64:]:  # or a decoder would make up the rest
        raise BadFileError(path, "its compressed image is cut short. Export it again")


def _stream_size(frame: bytes, syntax: str) -> tuple[int, int]:
    if syntax in uid.JPEGLSTransferSyntaxes:
        return stream_size(frame)
    library = "openjpeg" if syntax in uid.JPEG2000TransferSyntaxes else "libjpeg"
    stream = import_module(library).get_parameters(frame)
    return stream["columns"], stream["rows"]


def _tones(dataset: Dataset, kind: np.dtype) -> Pixels:
    """The grey of each possible stored value, by its bits. There are fewer of those than pixels."""
    bits = int(dataset.BitsStored)
    lowest = -(2 ** (bits - 1)) if kind.kind == "i" else 0
    stored = np.arange(256**kind.itemsize, dtype=f"u{kind.itemsize}").view(kind).astype(int)
    values = stored.clip(lowest, lowest + 2**bits - 1)
    if dataset.get("ModalityLUTSequence") or dataset.get("RescaleSlope"):
        values = apply_modality_lut(values, dataset)
    values = _of_interest(values, dataset).astype(float)
    shares = (values - values.min()) / (np.ptp(values) or 1)
    inverse = dataset.get("PresentationLUTShape") == "INVERSE"
    if inverse or dataset.PhotometricInterpretation == "MONOCHROME1":
        shares = 1 - shares
    return np.asarray(np.rint(shares * (2**bits - 1)), np.uint8 if bits <= 8 else np.uint16)


def _of_interest(values: np.ndarray, dataset: Dataset) -> np.ndarray:
    if dataset.get("VOILUTSequence"):
        # pydicom indexes the table in the type of its entries, which wraps round.
        entries, first, _ = dataset.VOILUTSequence[0].LUTDescriptor
        dataset.VOILUTSequence[0].LUTDescriptor = [entries, first, 16]
        values = np.rint(values).astype(int).clip(first, first + (entries or 2**16) - 1)
    elif not np.ravel(dataset.get("WindowWidth") or 0)[0] > 0:
        return values
    dataset.VOILUTFunction = dataset.get("VOILUTFunction") or "LINEAR"
    return np.asarray(apply_voi_lut(values, dataset))


def spacing_mm(dataset: Dataset) -> float | None:
    """The side of a pixel in the decoded picture, whose pixels are square."""
    size = _pixel_size(dataset, SPACING_TAGS)
    return min(size) if size else None


def _pixel_size(dataset: Dataset, keywords: tuple[str, ...]) -> tuple[float, float] | None:
    """Down and across, from the first of these tags that is filled in."""
    for value in filter(None, map(dataset.get, keywords)):
        size = np.ravel(value).astype(float)
        if len(size) == 2 and size.min() > 0 and np.isfinite(size).all():
            return float(size[0]), float(size[1])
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
