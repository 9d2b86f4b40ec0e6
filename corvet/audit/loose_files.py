"""Find the files of an audit that has no study, and whose each is."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from corvet.domain.names import plain_name
from corvet.errors import Problem
from corvet.io.annotations.detect import holds_reads, is_table
from corvet.io.annotations.mask_folders import is_mask
from corvet.io.image_names import spellings, tidy_path
from corvet.util.files import IMAGE_SUFFIXES, walk


def rating_files(paths: Sequence[Path], refusals: list[Problem]) -> Iterator[tuple[Path, str]]:
    """Each file once, or a reader would be compared with their own copy."""
    seen = set()
    for path, reader in _readers(paths).items():
        files = [f for f in walk(path) if f == path or is_table(f) or holds_reads(f, origin(f))]
        if not files:
            refusals.append(Problem(str(path), "holds no table or annotation file. Check the path"))
        for file in files:
            if file.resolve() not in seen:
                seen.add(file.resolve())
                yield file, reader


def origin(file: Path) -> str:
    return file.absolute().as_posix()


def films_named(images: list[str], folder: Path) -> dict[str, Path]:
    """Those that one film under the folder fits."""
    films = [
        f for f in walk(folder) if f.suffix.lower() in IMAGE_SUFFIXES and not is_mask(origin(f))
    ]
    names = {film: spellings(tidy_path(origin(film))) for film in films}
    fits = {image: [film for film in films if image in names[film]] for image in images}
    return {image: found[0] for image, found in fits.items() if len(found) == 1}


def _readers(paths: Sequence[Path]) -> dict[Path, str]:
    """Name each path by as little of its end as tells all apart: ann/labels, bob/labels."""
    places = {path.resolve(): path for path in reversed(paths)}
    parts = {
        path: (*place.parent.parts, place.name if place.is_dir() else place.stem)
        for place, path in reversed(places.items())
    }
    for depth in range(1, max(map(len, parts.values()), default=0) + 1):
        names = {path: plain_name("/".join(own[-depth:])) for path, own in parts.items()}
        if len(set(names.values())) == len(names):
            return names
    return {path: f"{plain_name(own[-1])} {n}" for n, (path, own) in enumerate(parts.items(), 1)}
