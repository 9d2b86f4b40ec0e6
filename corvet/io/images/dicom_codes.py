"""DICOM's own lists of species, breeds, views and body parts, as pydicom carries them."""

from functools import cache

from corvet.domain.vocabulary import words

# The numbers of the context groups, in part 16 of the standard.
SPECIES, BREEDS = (7454,), (7480,)
VIEWS = (4010, 7484)
BODY_PARTS = (4009, 7483)

# Clinics write these, and the standard does not list them.
MORE_CAT_BREEDS = ("dsh", "dmh", "dlh", "european shorthair", "korean shorthair", "manx")
FILLER = {"cat", "breed", "mix", "mixed", "cross", "x"}


@cache
def meanings_by_code(groups: tuple[int, ...]) -> dict[str, str]:
    from pydicom.sr.codedict import codes  # It is slow to load, and most films have no codes.

    concepts = (getattr(codes, f"cid{group}").concepts.values() for group in groups)
    return {code.value: code.meaning for group in concepts for code in group}


def meaning_of(value: str, scheme: str, groups: tuple[int, ...]) -> str:
    """The standard's English for a code, whatever language the file spells it out in."""
    from pydicom.sr.coding import snomed_mapping  # type: ignore[attr-defined]

    if scheme in ("SRT", "SNM3", "99SDM"):  # SNOMED's older codes
        value = snomed_mapping["SRT"].get(value, "")
    elif scheme not in ("SCT", "DCM", "ITIS_TSN"):
        return ""
    return meanings_by_code(groups).get(value, "")


def is_listed(text: str, groups: tuple[int, ...]) -> bool:
    return bool(text) and "".join(words(text)) in _squashed(groups)


def is_cat_breed(text: str) -> bool:
    return bool(text) and _breed_key(text) in _cat_breeds()


@cache
def _squashed(groups: tuple[int, ...]) -> set[str]:
    return {"".join(words(meaning)) for meaning in meanings_by_code(groups).values()}


@cache
def _cat_breeds() -> set[str]:
    """Less the names that a dog's breed begins or ends with too, such as Siberian."""
    breeds = [words(meaning) for meaning in meanings_by_code(BREEDS).values()]
    cats = {_breed_key(" ".join(name)) for name in breeds if "cat" in name}
    dog_words = {_breed_key(word) for name in breeds if "dog" in name for word in name}
    return (cats | set(map(_breed_key, MORE_CAT_BREEDS))) - dog_words - {"", "rex", "harlequin"}


def _breed_key(text: str) -> str:
    return "".join(word for word in words(text) if word not in FILLER).replace("haired", "hair")
