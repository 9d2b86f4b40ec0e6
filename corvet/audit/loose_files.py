"""Find the files of an audit that has no study, and the reader of each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from corvet.domain.names import plain_name
from corvet.errors import Problem
from corvet.io.annotations.detect import holds_reads, is_table
from corvet.io.annotations.mask_folders import is_mask
from corvet.io.image_names import spellings, tidy_path
from corvet.util.files import IMAGE_SUFFIXES, walk


def rating_files(paths: Sequence[Path], refusals: list[Problem]) -> Iterator[tuple[Path, str]]:
    """Yield each file and its reader, only once, or a reader would be compared with a copy."""
    seen = set()
    for path, reader in _readers(paths).items():
        files = [
            file
            for file in walk(path)
            if file == path or is_table(file) or holds_reads(file, origin(file))
        ]
        if not files:
            refusals.append(Problem(str(path), "holds no table or annotation file. Check the path"))
        for file in files:
            if file.resolve() not in seen:
                seen.add(file.resolve())
                yield file, reader


def origin(file: Path) -> str:
    return file.absolute().as_posix()


def films_named(images: list[str], folder: Path) -> dict[str, Path]:
    """Find each image's film under the folder, where exactly one fits its name."""
    films = [
        file
        for file in walk(folder)
        if file.suffix.lower() in IMAGE_SUFFIXES and not is_mask(origin(file))
    ]
    names = {film: spellings(tidy_path(origin(film))) for film in films}
    fits = {image: [film for film in films if image in names[film]] for image in images}
    return {image: matches[0] for image, matches in fits.items() if len(matches) == 1}


def _readers(paths: Sequence[Path]) -> dict[Path, str]:
    """Name each path by the shortest tail that tells all apart: ann/labels, bob/labels."""
    places = {path.resolve(): path for path in reversed(paths)}  # the first spelling wins
    parts = {
        path: (*place.parent.parts, place.name if place.is_dir() else place.stem)
        for place, path in reversed(places.items())
    }
    for depth in range(1, max(map(len, parts.values()), default=0) + 1):
        names = {path: plain_name("/".join(steps[-depth:])) for path, steps in parts.items()}
        if len(set(names.values())) == len(names):
            return names
    return {
        path: f"{plain_name(steps[-1])} {n}" for n, (path, steps) in enumerate(parts.items(), 1)
    }
