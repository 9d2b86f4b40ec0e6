"""Decide which films show one dog, and which only may.

An id at a site names a dog, unless the tags show two dogs under it. Where the evidence falls
short, the films stay separate patients, are kept in one split, and the user is told.
"""

from collections import defaultdict
from itertools import combinations, pairwise, product
from typing import NamedTuple

from corvet.domain.manifest import Manifest, connect
from corvet.domain.particulars import Particulars
from corvet.domain.radiograph import Radiograph
from corvet.errors import Note, Problem
from corvet.ingest.evidence import Evidence
from corvet.ingest.namesakes import CROWD, dogs_under_one_id, is_crowd
from corvet.ingest.patient_ids import GivenIds
from corvet.ingest.sightings import Sighting, list_sightings, read_particulars
from corvet.study.key import Key

MOST_IN_A_STUDY = 4  # patients with one StudyInstanceUID. With more, it is an anonymiser's filler.
SETTLE = (
    "They are kept in one split. To settle it, add a table of image and identity, with one word "
    "for both films if they show one dog, and a word each if not"
)


class Doubt(NamedTuple):
    """Each side is a film's id, or a withdrawn dog's pseudonym."""

    first: str
    second: str
    why: str


class Identification:
    def __init__(self, key: Key, manifest: Manifest, evidence: Evidence, given: GivenIds) -> None:
        self._key, self._evidence, self._given = key, evidence, given
        self._films = manifest.stored
        self._particulars = read_particulars(key, manifest, evidence, given)
        self._sightings = list_sightings(key, manifest, evidence, given, self._particulars)
        # Each film's pseudonyms, with that of the id which each stands under.
        self._ids: dict[str, dict[str, str]] = defaultdict(dict)
        self._doubts: list[Doubt] = []
        self.notes: list[Problem] = []

    def identified(self) -> dict[str, Radiograph]:
        """The stored films, each with its site and patient. Their dates are not shifted anew."""
        by_id, by_bare_id = defaultdict(list), defaultdict(list)
        for sighting in self._sightings:
            by_id[sighting.id].append(sighting)
            by_bare_id[sighting.bare_id or sighting.id].append(sighting)
        for sightings in by_id.values():
            self._part_namesakes(sightings)
        for sightings in by_bare_id.values():
            self._compare_across_sites(sightings)
        self._compare_across_ids()
        doubts = self._unsettled()
        patients = self._patients()
        maybe_same = self._note(doubts, patients)
        identified = {}
        for image, film in self._films.items():
            ids = self._ids[image]
            changes = {
                "patient": patients[image],
                "patient_ids": tuple(sorted(ids)),
                "shared_ids": {own: shared for own, shared in sorted(ids.items()) if own != shared},
                "particulars": self._particulars[image],
                "maybe_same": tuple(sorted(maybe_same[image])),
                "site": self._given.sites[image] or None,
            }
            identified[image] = film.model_copy(update=changes)
        return identified

    def _patients(self) -> dict[str, str]:
        links = {image: (*self._ids[image], *film.twins) for image, film in self._films.items()}
        return connect(links | {s.subject: () for s in self._sightings if s.withdrawn})

    def _part_namesakes(self, sightings: list[Sighting]) -> None:
        dogs = dogs_under_one_id(self._key, sightings)
        for pseudonym, dog in dogs.items():
            for sighting in dog:
                self._ids[sighting.subject][pseudonym] = sighting.id
        if is_crowd(sightings):
            reason = (
                f"has an id that {len(dogs)} dogs share, so they are told apart by name and birth "
                "date alone. Add a table of image and patient with their true ids"
            )
            self.notes.append(Note(self._evidence.name_of(sightings[-1].subject), reason))
            return
        leads = [min(dog, key=lambda s: not s.withdrawn).subject for dog in dogs.values()]
        why = "they have one id, but their names, sexes or birth dates do not match"
        self._doubts += [Doubt(second, first, why) for first, second in combinations(leads, 2)]

    def _compare_across_sites(self, sightings: list[Sighting]) -> None:
        """Compare the dogs that have one id at different sites, or at one site and at none."""
        distinct = list({(s.id, s.particulars): s for s in reversed(sightings)}.values())
        if len({sighting.particulars.name for sighting in distinct}) > 10 * CROWD:
            return
        for first, second in combinations(distinct, 2):
            if first.id == second.id:
                continue
            mine, theirs = first.particulars, second.particulars
            if mine.animal and mine.animal == theirs.animal and mine.agrees(theirs):
                self._join(first.subject, second.subject)
            elif mine.agrees(theirs):
                why = "they have one id, and the same name or birth date"
                self._doubts.append(Doubt(first.subject, second.subject, why))
            elif (first.lacks_site or second.lacks_site) and not mine.clearly_differs(theirs):
                why = "they have one id, but the site of one is not known"
                self._doubts.append(Doubt(first.subject, second.subject, why))

    def _compare_across_ids(self) -> None:
        patients = self._patients()
        animals: dict[str, dict[str, str]] = defaultdict(dict)  # a subject for each patient
        studies: dict[str, dict[str, str]] = defaultdict(dict)
        withdrawn = {s.subject: s.particulars for s in self._sightings if s.withdrawn}
        for subject, seen in (withdrawn | self._particulars).items():
            if seen.animal:
                animals[seen.animal].setdefault(patients[subject], subject)
        for image, tags in self._evidence.tags.items():
            if tags.study_uid and image not in self._given.untrusted:
                studies[tags.study_uid].setdefault(patients[image], image)
        for subjects in animals.values():
            why = "they have one name and birth date"
            self._doubts += [Doubt(b, a, why) for a, b in pairwise(subjects.values())]
        for images in (images for images in studies.values() if len(images) <= MOST_IN_A_STUDY):
            why = "they have one StudyInstanceUID"
            self._doubts += [Doubt(b, a, why) for a, b in pairwise(images.values())]
        # Only the copy of the study that has a film's tags can see every doubt about it.
        for image, film in self._films.items():
            for other in () if image in self._evidence.origins else film.maybe_same:
                if other in self._films:
                    self._doubts.append(Doubt(image, other, "another copy of the study found so"))

    def _join(self, first: str, second: str) -> None:
        """Give both a pseudonym in common."""
        known = self._ids[first] | self._ids[second]
        common = min(known, default=None) or self._key.patient("", min(first, second))
        for subject in (first, second):
            self._ids[subject].setdefault(common, known.get(common, common))
        for subject, other in ((first, second), (second, first)):
            if other not in self._films:  # A film that is joined to a withdrawn dog is that dog's.
                self._ids[subject].setdefault(other, known.get(other, other))

    def _unsettled(self) -> list[Doubt]:
        """Apply the tables of identities, and give the doubts that they leave open."""
        patients = self._patients()
        declared: dict[str, list[Particulars]] = defaultdict(list)
        for image, seen in self._particulars.items():
            if seen.identities:
                declared[patients[image]].append(seen)
        unsettled = []
        for doubt in self._doubts:
            first, second = declared[patients[doubt.first]], declared[patients[doubt.second]]
            verdicts = {mine.declared_same(theirs) for mine, theirs in product(first, second)}
            # A withdrawn dog has no film to name in a table, so a word for the other is enough.
            with_withdrawn = not {doubt.first, doubt.second} <= self._films.keys()
            if True in verdicts:
                self._join(doubt.first, doubt.second)
            elif False not in verdicts and not (with_withdrawn and (first or second)):
                unsettled.append(doubt)
        return unsettled

    def _note(self, doubts: list[Doubt], patients: dict[str, str]) -> dict[str, set[str]]:
        """Tell the user of each pair of patients once, and give each film's side of the doubts."""
        maybe_same: dict[str, set[str]] = defaultdict(set)
        noted, name_of = set(), self._evidence.name_of
        for first, second, why in doubts:
            pair = frozenset((patients[first], patients[second]))
            films = [side for side in (first, second) if side in self._films]
            if len(pair) == 1 or pair in noted or not films:
                continue
            noted.add(pair)
            if len(films) == 2:
                maybe_same[first].add(second)
                reason = f"may show the same dog as {name_of(second)}: {why}. {SETTLE}"
            else:
                reason = (
                    f"may be a withdrawn patient's: {why}. If so, withdraw {films[0]} too. "
                    "If not, give it any word in a table of image and identity"
                )
            self.notes.append(Note(name_of(films[0]), reason))
        return maybe_same
