"""Names of readers, sites and patients, as people type them."""

import re
import unicodedata

UNNAMED_READER = "unnamed"  # of a file that names none, added with no --reader
# Typed for no id, or left by an anonymiser. As ids they would make one patient of many.
NO_ID = re.compile(
    r"[\W_]*|0{3,}|unknown|anon|anonymous|anonymi[sz]ed|none|null|nan|#?n/?a|no ?id|test"
)


def plain_name(text: str) -> str:
    """Names that differ only in case or spacing are one."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def is_id(name: str) -> bool:
    """Of a plain name."""
    return not NO_ID.fullmatch(name)
