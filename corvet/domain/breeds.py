"""Recognise the breed that a tag or a cell names. Only those in breeds.txt are ever shared."""

from functools import cache
from pathlib import Path

from corvet.domain.vocabulary import is_unstated, words

MIXED = {
    "mix",
    "mixed",
    "mixbreed",
    "cross",
    "crossed",
    "crossbreed",
    "crossbred",
    "mongrel",
    "mutt",
    "x",
}


def breed_of(text: str) -> str | None:
    """Take the longest name that fits, so a French bulldog is no bulldog. Two make a cross."""
    if is_unstated(text):
        return None
    terms = words(text)
    spaced = f" {' '.join(terms)} "
    name = _longest_in(spaced)
    second = _longest_in(spaced.replace(f" {name} ", " | "))
    if MIXED.intersection(terms) or (second and _breeds()[second] != _breeds()[name]):
        return "mixed"
    return _breeds().get(name, "other")


def _longest_in(spaced: str) -> str:
    return max((name for name in _breeds() if f" {name} " in spaced), key=len, default="")


@cache
def _breeds() -> dict[str, str]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    return {name: line.split(", ")[0] for line in lines for name in line.split(", ")}
