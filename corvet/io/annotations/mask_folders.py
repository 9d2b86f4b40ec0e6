"""Recognise folders of masks. Only its folder tells a mask from a film."""

import re
from functools import lru_cache
from typing import NamedTuple

from corvet.util.files import IMAGE_SUFFIXES

_FOLDER = re.compile(
    r"(?P<home>.*/)?(?:masks?[/_\- ](?P<after>[^/]+)|(?P<before>[^/]+)[_\- ]masks?|masks?)",
    re.IGNORECASE | re.DOTALL,
)
FILM_FOLDERS = ("images", "input")


class MaskFolder(NamedTuple):
    home: str  # the folder that also holds the films
    region: str | None  # None where a pixel's value gives its region


@lru_cache(maxsize=1024)
def mask_folder(folder: str) -> MaskFolder | None:
    parent, _, last = folder.rpartition("/")
    match = _FOLDER.fullmatch(folder)
    if not match or last.lower() in FILM_FOLDERS:
        return None
    region = match["after"] or match["before"]
    grandparent, _, parent_name = parent.rpartition("/")
    return MaskFolder(grandparent if parent_name.lower() in ("mask", "masks") else parent, region)


def is_mask(path: str) -> bool:
    return path.lower().endswith(IMAGE_SUFFIXES) and bool(mask_folder(path.rpartition("/")[0]))
