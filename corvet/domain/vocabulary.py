"""What free text in a tag or a cell means. Only these fixed words are ever shared."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

SEXES = {
    "male": "m male mn mc mi nm cm",
    "female": "f female fs fn fi sf bitch",
}
UNSTATED = {"", "unknown", "other", "others", "n a", "na", "none", "unspecified", "animal"}
_AGE = re.compile(r"(\d+(?:[.,]\d+)?) *(?:([ymwd])[a-z]*)? *", re.ASCII)
_YEARS = {"y": 1, "m": 1 / 12, "w": 7 / 365.25, "d": 1 / 365.25}


def words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text[:200].casefold())
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", plain))


def is_unstated(text: str) -> bool:
    return " ".join(words(text)) in UNSTATED


def meanings(given: Iterable[str], vocabulary: dict[str, str]) -> set[str]:
    """The vocabulary's entries that any of the given words spells."""
    given = set(given)
    return {name for name, spellings in vocabulary.items() if given & spelt(spellings)}


@cache
def spelt(spellings: str) -> frozenset[str]:
    return frozenset(word for spelling in spellings.split() for word in words(spelling))


def sex_of(text: str) -> str | None:
    sexes = meanings(words(text), SEXES)
    return sexes.pop() if len(sexes) == 1 else None


def years_of(age: str) -> float | None:
    """Read an age written as 7, 7y 3m, 18 months or DICOM's 007Y. Other text gives None."""
    text = age[:40].casefold().strip()
    if not text or _AGE.sub("", text):
        return None
    parts = _AGE.findall(text)
    return round(sum(float(n.replace(",", ".")) * _YEARS[unit or "y"] for n, unit in parts), 1)
