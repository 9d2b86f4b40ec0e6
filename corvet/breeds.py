"""Which breed a tag or a cell names. Only those in breeds.txt are ever shared."""

from functools import cache
from pathlib import Path

from corvet.vocabulary import is_unstated, words

MIXED = {"mix", "mixed", "cross", "crossbreed", "crossbred", "mongrel", "mutt", "x"}


def breed_of(text: str) -> str | None:
    """The longest name that fits, so that a French bulldog is no bulldog."""
    if is_unstated(text):
        return None
    if MIXED.intersection(own := words(text)):
        return "mixed"
    fits = (name for name in _breeds() if f" {name} " in f" {' '.join(own)} ")
    return _breeds().get(max(fits, key=len, default=""), "other")


@cache
def _breeds() -> dict[str, str]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    return {name: line.split(", ")[0] for line in lines for name in line.split(", ")}
