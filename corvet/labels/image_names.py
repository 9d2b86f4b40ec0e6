"""Match the names that separate files give to one image, where there is no study to ask."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from corvet.errors import CorvetError

_SUFFIX = re.compile(r"\.(?:png|jpe?g|tiff?|bmp|webp|dcm|dicom|mat)$")


def match_images(names: Iterable[str]) -> dict[str, str]:
    """One key an image, so that `12`, `12.png` and `films\\12.PNG` come together."""
    tidy = {name: _tidy(name) for name in names}
    fuller = defaultdict(set)
    for name in tidy.values():
        for short in _shorter_forms(name):
            fuller[short].add(name)
    keys = {}
    for name, key in tidy.items():
        fits = sorted(full for full in fuller.get(key, [key]) if full not in fuller)
        if len(fits) > 1:
            raise CorvetError(
                f"The image {name!r} could be {fits[0]!r} or {fits[1]!r}. "
                "Give it the same full name in every file."
            )
        keys[name] = fits[0]
    return keys


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold()).replace("\\", "/").removeprefix("./")


def _shorter_forms(name: str) -> set[str]:
    # Only a file's name has folders: the case number 2024/12 is not the image 12.
    if not _SUFFIX.search(name):
        return set()
    parts = name.split("/")
    tails = {"/".join(parts[start:]) for start in range(len(parts))}
    return (tails | {_SUFFIX.sub("", tail) for tail in tails}) - {name}
