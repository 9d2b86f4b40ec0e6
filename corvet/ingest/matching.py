"""Find the image that a table or annotation file means by a name. A guess is never made."""

import posixpath
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from corvet.errors import CorvetError
from corvet.ingest.dogheart import FOLDERS
from corvet.ingest.inbox import DROPPED
from corvet.io.annotations.mask_folders import mask_folder
from corvet.io.image_names import spellings, tidy_path, without_suffix


class NoMatchError(CorvetError):
    """The name fits no image, or several."""


class Source(NamedTuple):
    origin: str
    batch: str  # empty for a file dropped in the inbox
    site: str
    image: str  # empty where the file was refused


class Matcher:
    def __init__(self, sources: Iterable[Source], images: Container[str]) -> None:
        self._images = images
        self._named: dict[str, list[Source]] = defaultdict(list)
        # Indexed by place too, since an archive may call every film IM1.
        self._placed: dict[tuple[str, str], list[Source]] = defaultdict(list)
        self._brought: set[tuple[str, str]] = set()  # a batch, and a folder it had images from
        for source in (one._replace(origin=tidy_path(one.origin)) for one in sources):
            if source.image or without_suffix(source.origin) != source.origin:
                for name in spellings(source.origin):
                    self._named[name].append(source)
                for place in (source.batch, *_folders(source.origin)):
                    self._brought.add((source.batch, place))
                    for name in spellings(posixpath.basename(source.origin)):
                        self._placed[place, name].append(source)
        self._with_images = {place for place, _ in self._placed} - {"", DROPPED}

    def find(self, reference: str, *, origin: str, batch: str, site: str) -> str:
        """The image that the file at `origin` means."""
        wanted = tidy_path(reference)
        if (own_id := posixpath.basename(without_suffix(wanted))) in self._images:
            return own_id
        fits = self._candidates(wanted, posixpath.dirname(tidy_path(origin)), batch, site)
        # A refused file beside its readable export is the same film.
        exported = {without_suffix(one.origin) for one in fits if one.image}
        images = {o.image for o in fits if o.image or without_suffix(o.origin) not in exported}
        if len(images) > 1:
            raise NoMatchError(
                f"the name fits {len(images)} images. Give its folder too, or the image's id "
                "from `corvet status --images`"
            )
        if not images or (image := images.pop()) not in self._images:
            elsewhere = not fits and wanted in self._named
            raise NoMatchError(
                "no ingested image has this name"
                + " in this file's own folder, batch or site" * elsewhere
                + ". The entry is kept, and used once one is added"
                + ". For an image from elsewhere, give its folder too" * elsewhere
            )
        return image

    def _candidates(self, wanted: str, folder: str, batch: str, site: str) -> list[Source]:
        beside_images = posixpath.basename(folder) in ("labels", "annotations")
        home = posixpath.dirname(folder) if beside_images else folder
        if masks := mask_folder(folder):
            beside_images, home = True, masks.home
        exact = posixpath.normpath(posixpath.join(folder, wanted))
        if wanted.startswith("../"):  # as labelme writes it, and leaves it when files are moved
            wanted = posixpath.basename(wanted)
        near = self._fits(exact, site) or self._fits(wanted, site, home)
        if both := [source for source in near if batch and source.batch == batch]:
            return both
        # In DogHeart's layout, Valid/Images/7.png never stands in for a missing Train/Images/7.png.
        if beside_images and posixpath.basename(home) in FOLDERS:
            return near
        # Nor, in one batch, does a clinic's 7.png for that of the clinic in the next folder.
        if not near and batch and (batch, home) in self._brought and "/" not in wanted:
            return []
        if fits := near + (self._fits(wanted, site, batch) if batch else []):
            return fits
        came_with_images = not self._with_images.isdisjoint((batch, home))
        return [] if came_with_images and "/" not in wanted else self._fits(wanted, site)

    def _fits(self, wanted: str, site: str, place: str | None = None) -> list[Source]:
        """The sources of this name, in a batch or under a folder if one is given."""
        found = self._named.get(wanted, [])
        if place is not None:
            found = min(found, self._placed.get((place, posixpath.basename(wanted)), []), key=len)
        return [
            one
            for one in found
            if (place in (None, one.batch) or one.origin.startswith(f"{place}/"))
            and wanted in spellings(one.origin)
            and (site == one.site or not (site and one.site))
        ]


def _folders(path: str) -> Iterator[str]:
    while (path := posixpath.dirname(path)).strip("/"):
        yield path
