"""Names of readers, sites and patients, as people type them."""

import unicodedata

UNNAMED_READER = "unnamed"  # of a file that names none, added with no --reader


def plain_name(text: str) -> str:
    """Names that differ only in case or spacing are one."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
