"""Which bits of a DICOM file's pixels hold the picture, and which values are only padding."""

from typing import NamedTuple

import numpy as np
from pydicom import Dataset, uid

from corvet.io.images.dicom_values import number
from corvet.util.arrays import Pixels

# These decoders return plain values, with no spare bits that could hold an overlay.
NO_SPARE_BITS = {*uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes}


class Levels(NamedTuple):
    """What each possible pixel cell means. The tables are indexed by the cell, read as unsigned."""

    bits: int
    values: np.ndarray
    is_padding: np.ndarray


def levels_of(dataset: Dataset, cells: Pixels) -> Levels:
    every = np.arange(256**cells.itemsize, dtype=f"u{cells.itemsize}").view(cells.dtype).astype(int)
    bits, shift = _layout(dataset, cells)
    lowest = _lowest(bits, cells)
    if dataset.file_meta.TransferSyntaxUID in NO_SPARE_BITS:
        values = (every >> shift).clip(lowest, lowest + 2**bits - 1)
    else:
        values = _wrapped(every >> shift, bits, lowest)
    is_padding = _is_padding(dataset, values)
    if not is_padding.any():  # Some machines pad with a value that the stored bits cannot hold.
        is_padding = _is_padding(dataset, every)
    return Levels(bits, values, is_padding)


def _layout(dataset: Dataset, cells: Pixels) -> tuple[int, int]:
    """Give the number of the picture's bits, and of the unused bits below them.

    HighBit and BitsStored are both known to be written wrongly, so the pixels must bear them out.
    """
    bits = int(dataset.BitsStored)
    lowest = _lowest(bits, cells)
    rows = cells[:: max(1, len(cells) // 128)].astype(int)
    whole = rows[~_is_padding(dataset, rows)]
    low_bits = _wrapped(whole, bits, lowest)
    if np.array_equal(low_bits, whole):
        return bits, 0
    high_bit = int(number(dataset, "HighBit") or 0)
    if bits <= high_bit < 8 * cells.itemsize:
        return bits, high_bit + 1 - bits
    # Dropping an overlay's bits smooths a picture, and dropping its own bits tears it.
    if _roughness(low_bits) > _roughness(whole):
        largest = max(whole.max(), -1 - whole.min())
        return int(largest).bit_length() + (lowest < 0), 0
    return bits, 0


def _lowest(bits: int, cells: Pixels) -> int:
    return -(1 << (bits - 1)) if cells.dtype.kind == "i" else 0


def _wrapped(cells: np.ndarray, bits: int, lowest: int) -> np.ndarray:
    """Keep only the low bits, with their sign."""
    return np.asarray((cells - lowest) % 2**bits + lowest)


def _roughness(values: np.ndarray) -> int:
    return int(np.abs(np.diff(values)).sum())


def _is_padding(dataset: Dataset, values: np.ndarray) -> np.ndarray:
    if (first := number(dataset, "PixelPaddingValue")) is None:
        return np.zeros(values.shape, bool)
    last = number(dataset, "PixelPaddingRangeLimit")
    ends = np.array([first, first if last is None else last]).astype(int)
    # The tags are often written as unsigned for signed pixels, or the other way round.
    ends = ends.astype(np.int16 if dataset.PixelRepresentation else np.uint16)
    return np.asarray((values >= ends.min()) & (values <= ends.max()))
