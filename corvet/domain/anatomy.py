"""The species, view and body part that free text names. An unknown word names nothing."""

import re
from itertools import groupby, pairwise

from corvet.domain.traits import View
from corvet.domain.vocabulary import meanings, spelt, words

SPECIES = {
    "dog": "dog dogs puppy canine canis canid canino canina canin can cane cao chien hund hond "
    "perro k9 pies köpek собака 개 강아지 犬 イヌ いぬ 狗",
    "cat": "cat cats kitten feline felis felino felina felin chat gato gatto kat katt katze kot "
    "kedi кошка кот 고양이 猫 ネコ ねこ 貓",
    "human": "human homo",
    "other": "rabbit lagomorph lapine ferret mustelid horse equine pony cow cattle bovine sheep "
    "ovine goat caprine pig porcine swine cavy hamster rat mouse rodent chinchilla hedgehog bird "
    "avian parrot reptile tortoise turtle lizard snake exotic lapin conejo coniglio kaninchen",
}
VIEWS: dict[View, str] = {
    "lateral": "lateral laterals laterale lat latero laterolateral ll rl lr llat rlat lld rld",
    "VD": "vd ventrodorsal ventrodorsale ventraldorsal",
    "DV": "dv dorsoventral dorsoventrale dorsalventral",
    "frontal": "ap pa frontal anteroposterior posteroanterior",
    "oblique": "oblique obl rlo llo",
}
SIDES = {
    "right": "right r rt rlat rld rl rechts droit derecha derecho destra direita",
    "left": "left l lt llat lld links gauche izquierda izquierdo sinistra esquerda",
}
BODY_PARTS = {
    "thorax": "thorax chest thoracic torax torace thx cxr heart cardiac lung lungs mediastinum "
    "bronchus trachea esophagus rib ribs sternum wholebody entirebody chestabdomen chestabdpelvis",
    "head": "head skull jaw dental",
    "abdomen": "abdomen abdominal abdo abd addome abdomenpelvis",
    "pelvis": "pelvis hip hips",
    "spine": "spine cspine ctspine tspine tlspine lspine lsspine sspine lumbar thoracolumbar "
    "lumbosacral cervical neck",
    "limb": "extremity limb leg arm knee stifle elbow shoulder carpus tarsus hock foot paw hand "
    "femur tibia humerus radius forelimb hindlimb",
}
_KNOWN = spelt(" ".join([*VIEWS.values(), *BODY_PARTS.values()]))
_NOT_THE_CHEST = re.compile(r"\bthoracic (?=spine|vertebra|limb)|(?<=spine )thoracic")
_SIDES = {word: side for side, spellings in SIDES.items() for word in spellings.split()}


def species_in(text: str) -> set[str]:
    return meanings(words(text), SPECIES)


def species_described(text: str) -> set[str]:
    """In a description of a film, only the plainest words are taken as a species."""
    return meanings(_terms(text), {"dog": "dog canine", "cat": "cat feline"})


def body_parts_in(text: str) -> set[str]:
    return meanings(_NOT_THE_CHEST.sub("", " ".join(_terms(text))).split(), BODY_PARTS)


def views_in(text: str, *, only_a_view: bool = False) -> set[View]:
    """Every view that the text names, with a lateral's side where one is given.

    In a description, LL often means latero-lateral. In a field that holds `only_a_view`, it means
    left lateral, as DICOM defines it, and a side by itself is enough.
    """
    terms = _terms(text)
    if "rt" in terms:  # Radiologists write Le-Rt. Alone, "le" is French.
        terms = ["left" if term == "le" else term for term in terms]
    views = {view for view, spellings in VIEWS.items() if spelt(spellings).intersection(terms)}
    if "oblique" in views:
        return {"oblique"}
    sides = {_SIDES[term] for term in terms if term in _SIDES}
    for first, second in pairwise(_SIDES.get(term) for term in terms):
        if first and second and first != second and "/" not in text and "+" not in text:
            sides = {second}  # "Left-right" is the beam's path, so the dog lies on its right.
    if only_a_view and terms == ["ll"]:
        sides = {"left"}
    if len(sides) == 1 and ("lateral" in views or (only_a_view and not views)):
        views.discard("lateral")
        views.add("right lateral" if sides == {"right"} else "left lateral")
    return views


def projection(view: View) -> str:
    """The kind of view, as a protocol's `wanted` names it."""
    return "frontal" if view in ("VD", "DV") else view.split()[-1]


def _terms(text: str) -> list[str]:
    """Words, with "V/D" and "ventro-dorsal" joined up, and "ThoraxVD" taken apart."""
    parts = [
        "".join(letters)
        for word in words(re.sub("(?<=[a-z]{3})(?=[A-Z])", " ", text))
        for _, letters in groupby(word, str.isdigit)  # as in "VD2"
    ]
    terms: list[str] = []
    for part in parts:
        if terms and (joined := terms[-1] + part) in _KNOWN and joined not in ("rl", "lr"):
            terms[-1] = joined
        else:
            terms += _split(part)
    return terms


def _split(word: str) -> list[str]:
    """Only a body part is split off, or the word "pall" would hold the views PA and LL."""
    if word not in _KNOWN:
        for at in range(2, len(word) - 1):
            halves = [word[:at], word[at:]]
            if _KNOWN.issuperset(halves) and meanings(halves, BODY_PARTS):
                return halves
    return [word]
