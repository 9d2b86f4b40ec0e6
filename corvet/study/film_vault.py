"""Keep every stored film in the private folder too, where git and DVC cannot remove it.

Each is a hard link to DVC's cached copy, so it takes no more disk. A link to the file in
data/images would not last, since DVC copies a linked file before it lets a stage change it.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from corvet.study.folder import Study
from corvet.util.files import file_digest, write_atomically

FIRST = "first"  # the version of a film whose pixels have never been made again


class KeptFilm(NamedTuple):
    """The three parts of its file's name."""

    image: str
    version: str
    md5: str


class FilmVault:
    def __init__(self, study: Study) -> None:
        self._study, self._folder = study, study.private / "kept" / "films"
        self.is_in_use = self._folder.is_dir()
        names = os.listdir(self._folder) if self.is_in_use else []  # noqa: PTH208
        kept = (KeptFilm(*name.split(".")) for name in names if not name.startswith("."))
        self.films = {film.image: film for film in kept}

    def keep(self, redone: Mapping[str, str]) -> None:
        """`redone` has every stored film, with the hash of its pixels if they were made again."""
        self._folder.mkdir(parents=True, exist_ok=True)
        for image, pixels in redone.items():
            earlier, source = self.films.get(image), self._study.image(image)
            if (earlier and earlier.version == (pixels or FIRST)) or not source.exists():
                continue
            self.films[image] = KeptFilm(image, pixels or FIRST, file_digest(source, "md5"))
            target = self._path(self.films[image])
            if not (self._link_to_cache(self.films[image]) or _link(source.resolve(), target)):
                write_atomically(target, source.read_bytes())
            if earlier:
                self._path(earlier).unlink()

    def share_with_cache(self) -> None:
        """Give back the disk of each film that DVC has cached since it was kept."""
        for film in self.films.values():
            cached, kept = self._cached(film), self._path(film)
            if cached.exists() and not cached.samefile(kept):
                self._link_to_cache(film)

    def missing(self) -> list[str]:
        """The kept films that data/images lacks."""
        images = self._study.images
        present = set(os.listdir(images)) if images.is_dir() else set()  # noqa: PTH208
        return [image for image in self.films if f"{image}.png" not in present]

    def bring_back(self, *, earlier_pictures_too: bool = False) -> None:
        """A checkout may also have put back the earlier picture of a film that was made again."""
        wanted = set(self.missing())
        for film in self.films.values() if earlier_pictures_too else ():
            may_be_earlier = film.version != FIRST and film.image not in wanted
            if may_be_earlier and file_digest(self._study.image(film.image), "md5") != film.md5:
                wanted.add(film.image)
        self.put_back(wanted)

    def put_back(self, images: Iterable[str]) -> None:
        for image in filter(self.films.__contains__, images):
            write_atomically(self._study.image(image), self._path(self.films[image]).read_bytes())

    def remove(self, images: Collection[str]) -> None:
        for image in self.films.keys() & set(images):
            self._path(self.films.pop(image)).unlink()

    def _link_to_cache(self, film: KeptFilm) -> bool:
        """DVC writes a cached file whole, under the name of its hash."""
        return _link(self._cached(film), self._path(film))

    def _cached(self, film: KeptFilm) -> Path:
        return self._study.root.joinpath(".dvc/cache/files/md5", film.md5[:2], film.md5[2:])

    def _path(self, film: KeptFilm) -> Path:
        return self._folder / ".".join(film)


def _link(source: Path, target: Path) -> bool:
    """Gives False where the file is absent, or the file system cannot link it."""
    draft = target.with_name(f".{target.name}")
    draft.unlink(missing_ok=True)
    with suppress(OSError):
        draft.hardlink_to(source)
        draft.replace(target)
        return True
    return False
