"""What free text in a tag or a cell means. Only these fixed words are ever shared."""

import re
import unicodedata

SPECIES = {
    "dog": "dog dogs canine canis canid canino canina canin can cane cao chien hund hond perro k9",
    "cat": "cat cats feline felis felino felina felin chat gato gatto kat katze",
    "human": "human homo",
}
VIEWS = {
    "lateral": "lateral laterale lat latero ll rl lr llat rlat lld rld",
    "frontal": "ap pa vd dv frontal ventrodorsal dorsoventral ventro dorso",
    "oblique": "oblique obl rlo llo",
}
BODY_PARTS = {
    "thorax": "thorax chest thoracic torax torace heart lung lungs wholebody chestabdomen",
    "head": "head skull jaw dental",
    "abdomen": "abdomen",
    "pelvis": "pelvis hip hips",
    "spine": "spine cspine tspine lspine lsspine lumbar cervical neck",
    "limb": "extremity limb leg arm knee stifle elbow shoulder carpus tarsus hock foot paw hand "
    "femur tibia humerus radius forelimb hindlimb",
}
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


def meanings(text: str, vocabulary: dict[str, str]) -> set[str]:
    found = set(words(text))
    return {name for name, spellings in vocabulary.items() if found & set(spellings.split())}


def sex_of(text: str) -> str | None:
    found = meanings(text, SEXES)
    return found.pop() if len(found) == 1 else None


def years_of(age: str) -> float | None:
    """From 7, 7y 3m, 18 months or DICOM's 007Y. None where it is no age."""
    text = age[:40].casefold().strip()
    if not text or _AGE.sub("", text):
        return None
    parts = _AGE.findall(text)
    return round(sum(float(n.replace(",", ".")) * _YEARS[unit or "y"] for n, unit in parts), 1)
