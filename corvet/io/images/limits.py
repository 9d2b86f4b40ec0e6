"""The sizes past which an image is refused before it is decoded."""

from pathlib import Path

from corvet.errors import BadFileError

MAX_PIXELS = 64_000_000
MAX_BYTES = 500_000_000
MIN_SIDE = 32


def check_file(path: Path) -> None:
    size = path.stat().st_size
    if size == 0:
        raise BadFileError(path, "the file is empty. Copy it again")
    if size > MAX_BYTES:
        reason = f"larger than {MAX_BYTES:,} bytes. Export a smaller image"
        raise BadFileError(path, reason, "over_limit")


def check_shape(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise too_many_pixels(path)
    if min(width, height) < MIN_SIDE:
        reason = f"only {width} x {height} pixels. Export it at {MIN_SIDE} a side or more"
        raise BadFileError(path, reason, "tiny")


def too_many_pixels(path: Path) -> BadFileError:
    reason = f"more than {MAX_PIXELS:,} pixels. Export a smaller image"
    return BadFileError(path, reason, "over_limit")
