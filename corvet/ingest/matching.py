"""Find the image that a table or annotation file means by a name. A guess is never made."""

import posixpath
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import cached_property

from corvet.errors import SORTING_CAUSES, CorvetError
from corvet.ingest.dogheart import FOLDERS
from corvet.ingest.inbox import DROPPED
from corvet.io.annotations.mask_folders import mask_folder
from corvet.io.image_names import UPLOADED, as_uploaded, spellings, tidy_path, without_suffix
from corvet.study.store_schema import Row, Source


class NoMatchError(CorvetError):
    """The name fits no image, or several."""


class SetAsideMatchError(NoMatchError):
    """The name fits a file, which its tags kept out of the study."""

    def __init__(self, source: Source) -> None:
        super().__init__(
            f"this film was set aside for its {source.cause.replace('_', ' ')}. "
            "The entry is kept, and used if the film is taken in"
        )
        self.mark = source.mark


class Matcher:
    def __init__(self, sources: Iterable[Source], images: Container[str]) -> None:
        self._sources, self._images = list(sources), images
        self._named: dict[str, list[Source]] = defaultdict(list)
        # Indexed by place too, since an archive may call every film IM1.
        self._placed: dict[tuple[str, str], list[Source]] = defaultdict(list)
        self._brought: set[tuple[str, str]] = set()  # a batch, and a folder it had images from
        for source in (given._replace(origin=tidy_path(given.origin)) for given in self._sources):
            is_film = source.image or source.cause in SORTING_CAUSES
            if is_film or without_suffix(source.origin) != source.origin:
                for name in spellings(source.origin):
                    self._named[name].append(source)
                for place in (source.batch, *_folders(source.origin)):
                    self._brought.add((source.batch, place))
                    for name in spellings(posixpath.basename(source.origin)):
                        self._placed[place, name].append(source)
        self._with_images = {place for place, _ in self._placed} - {"", DROPPED}

    def find(self, row: Row) -> str:
        """The id of the image that a row means."""
        if row.reference.startswith(UPLOADED):
            name = as_uploaded(row.reference.removeprefix(UPLOADED))
            return self._of_uploads.find(row._replace(reference=name))
        wanted, origin, batch, site = tidy_path(row.reference), row.origin, row.batch, row.site
        if (own_id := posixpath.basename(without_suffix(wanted))) in self._images:
            return own_id
        fits = self._candidates(wanted, posixpath.dirname(tidy_path(origin)), batch, site)
        # A refused file beside its readable export is the same film.
        exported = {without_suffix(fit.origin) for fit in fits if fit.image}
        fits = [fit for fit in fits if fit.image or without_suffix(fit.origin) not in exported]
        images = {fit.image or fit.mark for fit in fits}
        if len(images) > 1 and any(fit.image or fit.cause in SORTING_CAUSES for fit in fits):
            raise NoMatchError(
                f"the name fits {len(images)} images. Give its folder too, or the image's id "
                "from `corvet status --images`"
            )
        if fits and fits[-1].cause in SORTING_CAUSES:
            raise SetAsideMatchError(fits[-1])
        if fits and fits[-1].image in self._images:
            return fits[-1].image
        kept = "The entry is kept, and used once the image is added"
        if not fits and wanted in self._named:
            raise NoMatchError(
                f"no ingested image has this name in this file's own folder, batch or site. {kept}."
                " For an image from elsewhere, give its folder too"
            )
        raise NoMatchError(f"no ingested image has this name. {kept}")

    @cached_property
    def _of_uploads(self) -> Matcher:
        """A matcher that knows each file by the name that an upload would give it."""
        renamed = (source._replace(origin=as_uploaded(source.origin)) for source in self._sources)
        return Matcher(renamed, self._images)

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
        named = self._named.get(wanted, [])
        if place is not None:
            named = min(named, self._placed.get((place, posixpath.basename(wanted)), []), key=len)
        return [
            source
            for source in named
            if (place in (None, source.batch) or source.origin.startswith(f"{place}/"))
            and wanted in spellings(source.origin)
            and (site == source.site or not (site and source.site))
        ]


def _folders(path: str) -> Iterator[str]:
    while (path := posixpath.dirname(path)).strip("/"):
        yield path
