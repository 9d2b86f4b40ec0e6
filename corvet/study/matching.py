"""Find the image that a table or annotation file means by a name."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

from corvet.errors import CorvetError
from corvet.files import IMAGE_SUFFIXES


class NoMatchError(CorvetError):
    """The name fits no image, or several."""


class Source(NamedTuple):
    origin: str
    batch: str
    site: str
    image: str  # empty where the file was refused


class Matcher:
    def __init__(self, sources: Iterable[Source], images: Container[str]) -> None:
        self._images = images
        self._by_name: dict[str, list[Source]] = defaultdict(list)
        self._folders = set()
        for source in sources:
            path = _plain(source.origin)
            self._folders.add(posixpath.dirname(path))
            for name in {posixpath.basename(path), posixpath.basename(_stem(path))}:
                self._by_name[name].append(source._replace(origin=path))

    def find(self, reference: str, *, origin: str, batch: str, site: str) -> str:
        """The image that the file at `origin` means. The nearest fit wins; a tie is refused."""
        wanted = _plain(reference)
        if (own_id := posixpath.basename(_stem(wanted))) in self._images:
            return own_id
        fits = self._nearest(wanted, posixpath.dirname(_plain(origin)), site)
        if len({source.image for source in fits}) > 1:
            # The same path can have held other films at other times.
            fits = [source for source in fits if source.batch == batch] or fits
        # A refused file beside its readable export is the same film.
        exported = {_stem(source.origin) for source in fits if source.image}
        images = {one.image for one in fits if one.image or _stem(one.origin) not in exported}
        if len(images) > 1:
            raise NoMatchError(
                f"the name fits {len(images)} images. Give its folder too, "
                "or add the file together with its own images"
            )
        if not images or (image := images.pop()) not in self._images:
            raise NoMatchError(
                "no ingested image has this name. The entry is kept, and used once one is added"
            )
        return image

    def _nearest(self, wanted: str, folder: str, site: str) -> list[Source]:
        named = [
            source
            for source in self._by_name.get(posixpath.basename(wanted), [])
            if not (site and source.site) or site == source.site
        ]
        exact = posixpath.normpath(posixpath.join(folder, wanted))
        labels_folder = posixpath.basename(folder) in ("labels", "annotations")
        home = posixpath.dirname(folder) if labels_folder else folder
        tests: list[Callable[[str], bool]] = [
            lambda path: path == exact,
            lambda path: path.startswith(f"{home}/") and path.endswith(f"/{wanted}"),
        ]
        # In DogHeart's layout, Valid/Images/7.png never stands in for a missing Train/Images/7.png.
        if not (labels_folder and f"{home}/images" in self._folders):
            tests.append(lambda path: f"/{path}".endswith(f"/{wanted}"))
        for test in tests:
            if fits := [one for one in named if test(one.origin) or test(_stem(one.origin))]:
                return fits
        return []


def _plain(path: str) -> str:
    """Letter case, accents and separators are spelt differently by each system."""
    return posixpath.normpath(unicodedata.normalize("NFC", path).casefold().replace("\\", "/"))


def _stem(path: str) -> str:
    return path.rpartition(".")[0] if path.endswith(IMAGE_SUFFIXES) else path
