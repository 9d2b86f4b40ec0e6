"""A DICOM file's tables of grey values. pydicom's own fail on many that machines write."""

from typing import NamedTuple

import numpy as np
from pydicom import Dataset

from corvet.io.images.dicom_values import numbers


class Lut(NamedTuple):
    first: int  # the value that takes the first entry
    bits: int  # of an entry
    entries: np.ndarray

    def apply(self, values: np.ndarray) -> np.ndarray:
        first = self.first
        if values.min() < 0 and first >= 2**15:  # a negative number, written as unsigned
            first -= 2**16
        places = (np.rint(values) - first).clip(0, len(self.entries) - 1)
        return np.asarray(self.entries[places.astype(int)])


def read_lut(dataset: Dataset, keyword: str) -> Lut | None:
    """Read the first table of a sequence, if it has one. A damaged one raises a ValueError."""
    try:
        item = (dataset.get(keyword) or [Dataset()])[0]
        if not (data := item.get("LUTData")):
            return None
        count, first, bits = map(int, numbers(item, "LUTDescriptor"))
        count = count % 2**16 or 2**16
        if isinstance(data, bytes):
            order = "<" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">"
            data = np.frombuffer(data, f"{order}u2")
        entries = np.array(data, np.uint16)
        if bits == 8 and len(entries) == (count + 1) // 2:  # two entries in each word
            entries = entries.astype("<u2").view(np.uint8)
    except Exception as error:  # pydicom parses a value only now, and has no one error for it
        raise ValueError(keyword) from error
    if len(entries) < count - 1:  # Some machines count one entry too many.
        raise ValueError(keyword)
    return Lut(first, min(max(bits, 8), 16), entries[:count])
