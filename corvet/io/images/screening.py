"""Whether a film's tags say that it is not what the protocol wants. Silence never does."""

from collections.abc import Container
from pathlib import Path

from corvet.domain.breeds import breed_of
from corvet.domain.protocol import Wanted
from corvet.domain.traits import Tags
from corvet.domain.vocabulary import BODY_PARTS, SPECIES, VIEWS, is_unstated, meanings
from corvet.errors import BadFileError, Cause

# Radiography, and the codes that scanners and converters give to anything.
MODALITIES = {"CR", "DX", "DR", "RG", "PX", "OT", "SC", ""}


class SetAsideError(BadFileError):
    """A good file of something else."""

    def __init__(self, path: Path, reason: str, cause: Cause, tags: Tags) -> None:
        super().__init__(path, reason, cause)
        self.tags = tags


def screen(wanted: Wanted, ignored: Container[str], path: Path, tags: Tags) -> None:
    # Some machines give every film one view, so a description that fits outweighs the tag.
    described = meanings(tags.description, VIEWS | BODY_PARTS)
    views = meanings(tags.view, VIEWS) | described & VIEWS.keys()
    parts = meanings(tags.body_part, BODY_PARTS) | described & BODY_PARTS.keys()
    findings: dict[Cause, tuple[str, str | None, set[str]]] = {
        "modality": (tags.modality, "radiography", _modalities(tags.modality)),
        "species": (tags.species, wanted.species, _species(tags.species)),
        "view": (tags.view or tags.description, wanted.view, views),
        "body_part": (tags.body_part or tags.description, wanted.body_part, parts),
    }
    for aspect, (stated, one, found) in findings.items():
        if one and found and one not in found and aspect not in ignored:
            reason = f"set aside, as its {aspect.replace('_', ' ')} is {stated!r} and not {one}"
            raise SetAsideError(path, reason, aspect, tags)


def _modalities(text: str) -> set[str]:
    return {"radiography" if text.upper() in MODALITIES else "other"}


def _species(text: str) -> set[str]:
    if is_unstated(text):
        return set()
    return meanings(text, SPECIES) or {"other" if breed_of(text) in ("other", "mixed") else "dog"}
