"""The several names that files can give to one image."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from corvet.errors import CorvetError
from corvet.util.files import IMAGE_SUFFIXES


def match_images(names: Iterable[str]) -> dict[str, str]:
    """One key an image, so that `12`, `12.png` and `films\\12.PNG` come together."""
    tidy = {name: tidy_path(name) for name in names}
    tidy |= {name: posixpath.basename(one) for name, one in tidy.items() if one.startswith("../")}
    fuller = defaultdict(set)
    for name in tidy.values():
        # Only a file's name has folders: the case number 2024/12 is not the image 12.
        for short in spellings(name) - {name} if without_suffix(name) != name else ():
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


def tidy_path(name: str) -> str:
    """Letter case, accents and separators are spelt differently by each system."""
    return posixpath.normpath(unicodedata.normalize("NFC", name.casefold()).replace("\\", "/"))


def without_suffix(path: str) -> str:
    return path.rpartition(".")[0] if path.endswith((*IMAGE_SUFFIXES, ".mat")) else path


def spellings(path: str) -> set[str]:
    """Each end of a tidy path, with its suffix and without."""
    parts = path.split("/")
    tails = {"/".join(parts[start:]) for start in range(len(parts))}
    return tails | set(map(without_suffix, tails))
