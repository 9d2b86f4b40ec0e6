"""Match the different names that files give to one image."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from corvet.errors import CorvetError
from corvet.util.files import IMAGE_SUFFIXES

UPLOADED = "(uploaded)/"  # before a stored row's name, where an upload has respelt it


def match_images(names: Iterable[str]) -> dict[str, str]:
    """Map each name to its image's key, so that `12`, `12.png` and `films\\12.PNG` match."""
    paths = {}
    for name in names:
        path = tidy_path(name)
        paths[name] = posixpath.basename(path) if path.startswith("../") else path
    fuller = defaultdict(set)  # the paths that each short spelling could stand for
    for path in paths.values():
        # Only a file's name has folders: the case number 2024/12 is not the image 12.
        if without_suffix(path) != path:
            for short in spellings(path) - {path}:
                fuller[short].add(path)
    keys = {}
    for name, path in paths.items():
        fits = sorted(full for full in fuller.get(path, [path]) if full not in fuller)
        if len(fits) > 1:
            raise CorvetError(
                f"The image {name!r} could be {fits[0]!r} or {fits[1]!r}. "
                "Give it the same full name in every file."
            )
        keys[name] = fits[0]
    return keys


def tidy_path(name: str) -> str:
    """Normalise letter case, accents and separators, which differ between systems."""
    return posixpath.normpath(unicodedata.normalize("NFC", name.casefold()).replace("\\", "/"))


def as_uploaded(path: str) -> str:
    """Respell a file's name as Label Studio's upload does: `Rex (2).png` is `rex_2.png`.

    Accents go too, since they survive an upload from some systems and not from others.
    """
    folder, name = posixpath.split(tidy_path(path))
    name = unicodedata.normalize("NFD", name).strip().replace(" ", "_")
    return posixpath.join(folder, re.sub(r"[^-\w.]", "", name))


def without_suffix(path: str) -> str:
    return path.rpartition(".")[0] if path.endswith((*IMAGE_SUFFIXES, ".mat")) else path


def spellings(path: str) -> set[str]:
    """List every tail of a tidy path, with and without its suffix."""
    parts = path.split("/")
    tails = {"/".join(parts[start:]) for start in range(len(parts))}
    return tails | set(map(without_suffix, tails))
