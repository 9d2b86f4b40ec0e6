"""The sizes past which an annotation file is refused before it is parsed."""

from pathlib import Path

from corvet.errors import BadFileError

MAX_BYTES = 100_000_000  # once unpacked; large, since a labelme file may hold its image

# Parsed, a value of two bytes takes up to 100 in memory, and an object or element up to 1,000.
MAX_VALUES = 4_000_000
MAX_OBJECTS = 400_000


def check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        reason = f"larger than {MAX_BYTES:,} bytes. Export it in parts, or without images"
        raise BadFileError(path, reason, "over_limit")


def check_entries(path: Path, content: bytes, *, xml: bool) -> None:
    """Count the marks that begin or part the entries, which takes no memory."""
    objects = content.count(b"<" if xml else b"{")
    separators = (b",", b";", b'="', b"='") if xml else (b",", b"[")
    if objects > MAX_OBJECTS or sum(map(content.count, separators)) > MAX_VALUES:
        limits = f"{MAX_OBJECTS:,} entries or {MAX_VALUES:,} values"
        raise BadFileError(path, f"holds more than {limits}. Export it in parts", "over_limit")
