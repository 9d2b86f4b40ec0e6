"""Work back from the name that Label Studio gives a film to the film's own."""

import re
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from corvet.util.files import IMAGE_SUFFIXES


class FilmName(NamedTuple):
    name: str
    uploaded: bool = False  # An upload loses its folder, spaces and punctuation.


def in_task(data: dict[str, Any]) -> FilmName:
    """Give a local file's path, or else the file's name without its upload prefix."""
    films = [value for value in data.values() if str(value).lower().endswith(IMAGE_SUFFIXES)]
    address = str(data.get("image") or next(iter(films or data.values()), ""))
    parts = urlsplit(address.replace("[", "%5B").replace("]", "%5D"))
    query = parse_qs(parts.query)
    if "d" in query:
        return FilmName(query["d"][0])
    path = PurePosixPath(query["filepath"][0] if "filepath" in query else unquote(parts.path))
    if "upload" in path.parts:
        return FilmName(re.sub(r"^[0-9a-f]{8}-", "", path.name), uploaded=True)
    return FilmName(path.name)


def in_coco(file_name: str) -> FilmName:
    """Give the name of a film in a COCO export, whose path is on Label Studio's own machine."""
    if "?" in file_name:
        return in_task({"image": file_name})
    path = PureWindowsPath(file_name)
    name = re.sub(r"^[0-9a-f]{8}__", "", path.name)  # a cached copy's hash
    match = re.fullmatch(r"([0-9a-f]{8})-(.+)", name)
    # Outside the folder of uploads, eight digits are likelier a date in the film's own name.
    if match and ("upload" in path.parts or not match[1].isdigit()):
        return FilmName(match[2], uploaded=True)
    return FilmName(name)
