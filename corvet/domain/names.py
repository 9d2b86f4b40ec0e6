"""Names of readers, sites and patients, as people type them."""

import re
import unicodedata

UNNAMED_READER = "unnamed"  # the reader when neither the file nor --reader names one
# Placeholders from people and anonymisers. Taken as ids, they would merge many patients into one.
NO_ID = re.compile(
    r"[\W_]*|0{3,}|unknown|anon|anonymous|anonymi[sz]ed|none|null|nan|#?n/?a|no ?id|test"
)


def plain_name(text: str) -> str:
    """Normalise a name, so that case and spacing make no difference."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def is_id(name: str) -> bool:
    """Tell whether a plain name is a real id, and not a placeholder."""
    return not NO_ID.fullmatch(name)
