"""Where masks are kept. Only its folder tells a mask from a film."""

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
    home: str  # the folder under which the films are too
    region: str | None  # None where a pixel's value gives its region


@lru_cache(maxsize=1024)
def mask_folder(folder: str) -> MaskFolder | None:
    parent, _, last = folder.rpartition("/")
    if last.lower() in FILM_FOLDERS or not (found := _FOLDER.fullmatch(folder)):
        return None
    region = found["after"] or found["before"]
    within = parent.rpartition("/")[2].lower() in ("mask", "masks")
    return MaskFolder(parent.rpartition("/")[0] if within else parent, region)


def is_mask(path: str) -> bool:
    return path.lower().endswith(IMAGE_SUFFIXES) and bool(mask_folder(path.rpartition("/")[0]))
