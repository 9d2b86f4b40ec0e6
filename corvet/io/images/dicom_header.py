"""Check the tags that describe a DICOM file's pixels, and fill in those with a safe default."""

from importlib import import_module
from pathlib import Path

from pydicom import Dataset, uid
from pydicom.encaps import get_frame
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.utils import get_expected_length

from corvet.errors import BadFileError
from corvet.io.images.dicom_values import number, word
from corvet.io.images.jpeg_ls import stream_size
from corvet.io.images.limits import check_shape

MONOCHROME = ("MONOCHROME1", "MONOCHROME2")
COLOUR = ("RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT")
JPEG_FAMILY = {
    *uid.JPEGTransferSyntaxes,
    *uid.JPEGLSTransferSyntaxes,
    *uid.JPEG2000TransferSyntaxes,
}


def settle_header(path: Path, dataset: Dataset) -> None:
    if not dataset.get("PixelData"):
        raise BadFileError(path, "a DICOM file with no image, or one cut short. Export it again")
    check_shape(path, _required(path, dataset, "Columns"), _required(path, dataset, "Rows"))
    states_frames = word(dataset, "NumberOfFrames") not in ("", "0")
    if states_frames and _required(path, dataset, "NumberOfFrames") > 1:
        raise BadFileError(path, "holds several frames. Export each as its own file")
    if (allocated := _required(path, dataset, "BitsAllocated")) not in (8, 16):
        raise BadFileError(path, f"has {allocated}-bit pixels. Export it at 8 or 16")
    stored = int(number(dataset, "BitsStored") or 0)
    photometric = _photometric(path, dataset)
    samples = number(dataset, "SamplesPerPixel") or (3 if photometric in COLOUR else 1)
    for keyword, value in {
        "BitsStored": stored if 0 < stored <= allocated else allocated,
        "PixelRepresentation": int(number(dataset, "PixelRepresentation") == 1),
        "SamplesPerPixel": int(samples),
        "PlanarConfiguration": int(number(dataset, "PlanarConfiguration") == 1),
    }.items():
        dataset.add_new(keyword, "US", value)
    dataset.add_new("NumberOfFrames", "IS", 1)
    dataset.add_new("PhotometricInterpretation", "CS", photometric)
    _check_encoding(path, dataset)


def _required(path: Path, dataset: Dataset, keyword: str) -> int:
    if not (value := number(dataset, keyword)):
        raise flawed_tag(path, keyword)
    return int(value)


def flawed_tag(path: Path, keyword: str) -> BadFileError:
    return BadFileError(path, f"its {keyword} tag is empty or flawed. Export it again")


def _photometric(path: Path, dataset: Dataset) -> str:
    stated = word(dataset, "PhotometricInterpretation")
    if stated in (*MONOCHROME, *COLOUR, "PALETTE COLOR"):
        return stated
    # A guess could show a negative, so only another tag may stand in for this one.
    implied = {"IDENTITY": "MONOCHROME2", "INVERSE": "MONOCHROME1"}
    if not stated and (shape := word(dataset, "PresentationLUTShape")) in implied:
        return implied[shape]
    raise flawed_tag(path, "PhotometricInterpretation")


def _check_encoding(path: Path, dataset: Dataset) -> None:
    syntax = dataset.file_meta.TransferSyntaxUID
    try:
        get_decoder(syntax)
    except NotImplementedError:
        reason = "is compressed in a way that Corvet does not read. Export it uncompressed"
        raise BadFileError(path, reason) from None
    if not syntax.is_encapsulated and len(dataset.PixelData) < get_expected_length(dataset):
        raise BadFileError(path, "its image is cut short. Copy or export it again")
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
