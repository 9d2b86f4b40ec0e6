"""A DICOM tag's value as machines really write it. An empty or flawed tag counts as absent."""

from contextlib import suppress

from pydicom import Dataset
from pydicom.multival import MultiValue

LARGEST = 1e30  # No true value comes near, and products of two stay finite.


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    """Read each of a tag's values, whether it has a decimal point or a decimal comma."""
    with suppress(Exception):  # pydicom parses a value only now, and has no one error for it
        value = dataset.get(keyword)
        parts = value if isinstance(value, MultiValue | list) else [value]
        texts = [str(part).strip("\0 ").replace(",", ".") for part in parts]
        while texts and not texts[-1]:
            texts.pop()
        values = [float(text) for text in texts]
        if all(abs(value) < LARGEST for value in values):
            return values
    return []


def number(dataset: Dataset, keyword: str) -> float | None:
    """Read a tag's first value."""
    return next(iter(numbers(dataset, keyword)), None)


def word(dataset: Dataset, keyword: str) -> str:
    """Read a coded value, in capitals."""
    with suppress(Exception):
        return str(dataset.get(keyword) or "").strip("\0 ").upper()
    return ""
