"""Tell apart the dogs that have one id at one site."""

from collections import defaultdict

from corvet.domain.particulars import Particulars
from corvet.ingest.sightings import Sighting
from corvet.study.key import Key

CROWD = 12  # names under one id. With more, the id is a placeholder and no evidence.

type Dog = list[Sighting]


def is_crowd(sightings: list[Sighting]) -> bool:
    return len({sighting.particulars.name for sighting in sightings}) > CROWD


def dogs_under_one_id(key: Key, sightings: list[Sighting]) -> dict[str, Dog]:
    """Sort one id's sightings into dogs, and give each dog its pseudonym."""
    alike: dict[Particulars, Dog] = defaultdict(list)
    for sighting in sightings:
        alike[sighting.particulars].append(sighting)
    if is_crowd(sightings):
        by_name = defaultdict(list)
        for seen in alike:
            by_name[seen.name, seen.born].append(seen)
        kinds = list(by_name.values())
    else:
        kinds = _compatible(list(alike))
    dogs = [[sighting for seen in kind for sighting in alike[seen]] for kind in kinds]
    return _named(key, dogs)


def _compatible(variants: list[Particulars]) -> list[list[Particulars]]:
    """Those that say most go first, so that a bare surname cannot join two littermates."""
    dogs: list[list[Particulars]] = []
    for seen in sorted(variants, key=lambda seen: seen.weight_of_evidence, reverse=True):
        possible = [dog for dog in dogs if not any(map(seen.differs, dog))]
        fits = (
            [dog for dog in dogs if any(map(seen.declared_same, dog))]
            or [dog for dog in dogs if any(_same_tags(seen, other) for other in dog)]
            or [dog for dog in possible if any(map(seen.agrees, dog))]
            or possible
        )
        if len(fits) == 1:
            fits[0].append(seen)
        else:
            dogs.append([seen])
    return dogs


def _same_tags(first: Particulars, second: Particulars) -> bool:
    same = (first.name, first.born, first.sex) == (second.name, second.born, second.sex)
    return same and first.agrees(second)


def _named(key: Key, dogs: list[Dog]) -> dict[str, Dog]:
    """A dog keeps the pseudonym that it has had. The first new one takes the id's own."""
    named: dict[str, Dog] = {}
    unnamed = []
    for dog in sorted(dogs, key=lambda dog: not any(sighting.withdrawn for sighting in dog)):
        withdrawn_first = sorted(dog, key=lambda sighting: not sighting.withdrawn)
        free = [s.earlier for s in withdrawn_first if s.earlier and s.earlier not in named]
        if free:
            named[free[0]] = dog
        else:
            unnamed.append(dog)
    for dog in unnamed:
        shared = dog[0].id
        named[key.patient(shared, dog[0].subject) if shared in named else shared] = dog
    return named
