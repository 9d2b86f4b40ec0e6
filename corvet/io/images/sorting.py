"""Decide from a film's tags and tables whether it shows what the protocol wants.

Only evidence sets a film aside. A missing tag or an unknown word says nothing.
"""

from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from corvet.domain.anatomy import body_parts_in, projection, species_described, species_in, views_in
from corvet.domain.breeds import breed_of
from corvet.domain.protocol import Wanted
from corvet.domain.traits import Stated, Tags, View
from corvet.errors import BadFileError, Cause
from corvet.io.images import dicom_codes
from corvet.io.images.decode import DecodedImage, decode

# Radiography, and the codes that scanners and converters give to anything.
MODALITIES = {"CR", "DX", "DR", "RG", "PX", "OT", "SC", ""}
NOTHING_STATED = Stated()

Evidence = Iterator[tuple[str, set[str]]]  # Each text with what it names, the best first.


class Sorting(NamedTuple):
    view: View | None
    cause: Cause | None = None  # why the film is set aside, if it is
    reason: str = ""


class SetAsideError(BadFileError):
    """A good file that shows something else."""

    def __init__(self, path: Path, reason: str, cause: Cause, tags: Tags) -> None:
        super().__init__(path, reason, cause)
        self.tags = tags


def decode_if_wanted(
    path: Path, wanted: Wanted, ignored: Container[str] = ()
) -> tuple[DecodedImage, Tags | None]:
    """Decode a file and give its tags. One that they set aside is refused before it is decoded."""
    tags = None

    def check(dataset: Any) -> None:
        from corvet.io.images.dicom_tags import read_tags  # pydicom is slow to load

        nonlocal tags
        tags = read_tags(dataset)
        _, cause, reason = sort_film(wanted, tags, ignored)
        if cause:
            raise SetAsideError(path, reason, cause, tags)

    return decode(path, on_dicom=check), tags


def sort_film(
    wanted: Wanted, tags: Tags, ignored: Container[str] = (), stated: Stated = NOTHING_STATED
) -> Sorting:
    """`ignored` names the aspects on which the tags are not to be believed."""

    def trusted(aspect: Cause) -> Tags:
        return Tags() if aspect in ignored else tags

    view_text, view = _view(stated, trusted("view"))
    modality = trusted("modality").modality
    aspects: dict[Cause, tuple[str | None, Evidence]] = {
        "modality": ("radiography", iter([(modality, {modality.upper()} - MODALITIES)])),
        "species": (wanted.species, _species(stated, trusted("species"))),
        "view": (wanted.view, iter([(view_text, {projection(view)} if view else set())])),
        "body_part": (wanted.body_part, _body_parts(stated, trusted("body_part"))),
    }
    for aspect, (expected, evidence) in aspects.items():
        text, named = next((pair for pair in evidence if pair[1]), ("", set()))
        if expected and named and expected not in named:
            reason = f"set aside, as its {aspect.replace('_', ' ')} is {text!r} and not {expected}"
            return Sorting(view, aspect, reason)
    return Sorting(view)


def species_of_breed(text: str) -> set[str]:
    if breed_of(text) not in (None, "other", "mixed"):
        return {"dog"}
    if dicom_codes.is_cat_breed(text):
        return {"cat"}
    return species_in(text) & {"dog", "cat"}


def names_a_species(tags: Tags) -> bool:
    return any(named for _, named in _species(NOTHING_STATED, tags))


def _species(stated: Stated, tags: Tags) -> Evidence:
    for text in filter(None, (stated.species, tags.species)):
        named = species_in(text)
        yield text, named & {"dog", "cat", "human"} or species_of_breed(text) or named
        if dicom_codes.is_listed(text, dicom_codes.SPECIES):
            yield text, {"other"}
    yield tags.breed, species_of_breed(tags.breed)
    for text in (tags.description, tags.protocol_name, tags.study_description):
        yield text, species_described(text)


def _body_parts(stated: Stated, tags: Tags) -> Evidence:
    described = tags.description, tags.body_part, tags.protocol_name, tags.study_description
    for text in filter(None, (stated.body_part, *described)):
        yield text, body_parts_in(text)
        if dicom_codes.is_listed(text, dicom_codes.BODY_PARTS):
            yield text, {"other"}


def _view(stated: Stated, tags: Tags) -> tuple[str, View | None]:
    """The first text that names one kind of view decides, and a later one may add the side."""
    # Some machines give every film one ViewPosition, so the film's own description comes first.
    evidence = [
        (stated.view, views_in(stated.view, only_a_view=True)),
        (tags.description, views_in(tags.description)),
        (tags.view, views_in(tags.view, only_a_view=True)),
        (tags.protocol_name, views_in(tags.protocol_name)),
    ]
    # A visit may be booked as one side and include the other.
    booked = views_in(tags.study_description)
    evidence.append((tags.study_description, {"lateral" if "lateral" in v else v for v in booked}))
    text, view = "", None
    for source, named in evidence:
        kinds = {projection(name) for name in named}
        if len(kinds) != 1:
            continue
        said: View = named.pop() if len(named) == 1 else "frontal"  # both VD and DV
        if view is None:
            text, view = source, said
        elif view == projection(said):
            view = said
    return text, view
