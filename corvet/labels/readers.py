"""Who made a read."""

import unicodedata

UNNAMED_READER = "unnamed"  # of a file that names none, added with no --reader


def reader_name(text: str) -> str:
    """Names that differ only in case or spacing are one reader."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
