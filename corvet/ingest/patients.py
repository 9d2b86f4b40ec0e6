"""Decide which films show one dog, and which only may.

An id at a site names a dog, unless the tags show two dogs under it. Where the evidence falls
short, the films stay separate patients, are kept in one split, and the user is told.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from corvet.domain.manifest import Manifest, connect
from corvet.domain.particulars import Particulars
from corvet.domain.radiograph import Radiograph
from corvet.domain.traits import Tags
from corvet.errors import Note, Problem
from corvet.ingest.evidence import Evidence
from corvet.ingest.patient_ids import GivenId, GivenIds
from corvet.study.key import Key
from corvet.study.store import Store

CROWD = 4  # patients. What more than this many share is an anonymiser's filler, and no evidence.
SETTLE = (
    "They are kept in one split. To settle it, add a table of image and identity, with one word "
    "for both films if they show one dog, and a word each if not"
)
SHARED_ID = "they have one id, but their names, sexes or birth dates do not match"
NO_SITE = "they have one id, but the site of one is not known"


@dataclass
class Dog:
    """One of the animals under an id."""

    seen_as: list[Particulars] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    withdrawn_as: str = ""  # its pseudonym, if it was withdrawn

    def is_surely(self, other: Particulars) -> bool:
        return any(other.agrees(seen) for seen in self.seen_as)

    def may_be(self, other: Particulars) -> bool:
        return self.is_surely(other) or not any(other.differs(seen) for seen in self.seen_as)


class Identification:
    def __init__(
        self, key: Key, store: Store, manifest: Manifest, evidence: Evidence, given: GivenIds
    ) -> None:
        self._key, self._manifest, self._evidence, self._given = key, manifest, evidence, given
        self._films = manifest.stored
        self._particulars = self._read_particulars()
        self._withdrawn: dict[str, list[tuple[str, Particulars]]] = defaultdict(list)
        for shared, own, particulars in store.withdrawn_dogs():
            self._withdrawn[shared].append((own, particulars))
        self._ids: dict[str, dict[str, str]] = defaultdict(dict)  # each pseudonym, and its id's
        self._doubts: list[tuple[str, str, str]] = []  # two films or a withdrawn patient, and why
        self.notes: list[Problem] = []

    def identified(self) -> dict[str, Radiograph]:
        """The stored films, each with its site and patient. Their dates are not shifted anew."""
        for pseudonym, images in self._films_by_id().items():
            self._part_dogs(pseudonym, images)
        # A copy of the study that has no file of a film keeps what the first copy decided.
        known_here = self._evidence.origins.keys() | self._evidence.rows.keys()
        for image, film in self._films.items():
            if image not in self._ids and image not in self._evidence.tags:
                self._ids[image] = {p: film.shared_ids.get(p, p) for p in film.patient_ids}
        self._join_across_ids()
        patients = connect({i: (*self._ids[i], *film.twins) for i, film in self._films.items()})
        self._doubt_across_ids(patients)
        maybe_same = self._open_doubts(patients)
        identified = {}
        for image, film in self._films.items():
            ids = self._ids[image]
            doubted = maybe_same[image] if image in known_here else set(film.maybe_same)
            changes = {
                "patient": patients[image],
                "patient_ids": tuple(sorted(ids)),
                "shared_ids": {own: shared for own, shared in sorted(ids.items()) if own != shared},
                "maybe_same": tuple(sorted(doubted & self._films.keys())),
                "site": self._given.sites[image] or None,
            }
            identified[image] = film.model_copy(update=changes)
        return identified

    def _read_particulars(self) -> dict[str, Particulars]:
        particulars: dict[str, Particulars] = defaultdict(Particulars)
        for image in self._films:
            tags, identity = self._trusted_tags(image), self._evidence.identity(image)
            if tags or identity:
                particulars[image] = self._key.particulars(tags or Tags(), identity)
        ids = defaultdict(set)
        for given in self._given.ids:
            ids[particulars[given.image].name, particulars[given.image].born].add(given.name)
        for image, own in particulars.items():
            if own.born and len(ids[own.name, own.born]) > CROWD:
                particulars[image] = own.model_copy(update={"name": (), "born": ""})
        return particulars

    def _trusted_tags(self, image: str) -> Tags | None:
        return None if image in self._given.untrusted else self._evidence.tags.get(image)

    def _films_by_id(self) -> dict[str, list[str]]:
        """By the pseudonym of an id at a site. A film with no site may join one that has it."""
        at_sites: dict[str, list[str]] = defaultdict(list)
        sites_in: dict[str | None, set[str]] = defaultdict(set)  # by batch
        for given in self._given.ids:
            if given.site:
                at_sites[self._key.patient(given.site, given.name)].append(given.image)
                sites_in[given.batch].add(given.site)
        named_here = {given.image for given in self._given.ids}
        for image, film in self._films.items():
            for pseudonym in () if image in named_here or not film.site else film.patient_ids:
                at_sites.setdefault(pseudonym, [])
        for pseudonym in (*self._manifest.withdrawn.patients, *self._withdrawn):
            at_sites.setdefault(pseudonym, [])
        sites = sorted({*self._given.sites.values(), *self._given.tagged_sites} - {""})
        by_id = defaultdict(list, {pseudonym: [*images] for pseudonym, images in at_sites.items()})
        for given in self._given.ids:
            if not given.site:
                pseudonyms = {site: self._key.patient(site, given.name) for site in sites}
                elsewhere = {site: p for site, p in pseudonyms.items() if p in at_sites}
                by_id[self._home(given, elsewhere, at_sites, sites_in)].append(given.image)
        return by_id

    def _home(
        self,
        given: GivenId,
        elsewhere: dict[str, str],
        at_sites: dict[str, list[str]],
        sites_in: dict[str | None, set[str]],
    ) -> str:
        """The pseudonym for an id with no site. `elsewhere` has that of each site with the id."""
        own, sure, possible, fitting = self._particulars[given.image], [], [], []
        for site, pseudonym in elsewhere.items():
            others = [self._particulars[image] for image in at_sites[pseudonym]]
            others += [particulars for _, particulars in self._withdrawn.get(pseudonym, ())]
            if any(map(own.agrees, others)):
                sure.append(site)
            if not others or not all(map(own.clearly_differs, others)):
                possible.append(site)
            if not others or not all(map(own.differs, others)):
                fitting.append(site)
        if given.batch is not None:  # One export from one clinic has one set of ids.
            likely = [site for site in fitting if sites_in[given.batch] == {site}]
        else:  # A table that names no site need not know what the tags call it.
            tagged = self._given.tagged_sites
            likely = [site for site in fitting if len(elsewhere) == 1 and site in tagged]
        if len(chosen := sure or likely) == 1:
            return elsewhere[chosen[0]]
        for pseudonym in (elsewhere[site] for site in sure or possible):
            other = next(iter(at_sites[pseudonym]), pseudonym)
            self._doubts.append((given.image, other, NO_SITE))
        return self._key.patient("", given.name)

    def _part_dogs(self, pseudonym: str, images: list[str]) -> None:
        """Sort one id's films into dogs, beginning with the films that say most about theirs."""
        sightings = [Dog([seen], [], own) for own, seen in self._withdrawn.get(pseudonym, ())]
        sightings += [Dog([self._particulars[image]], [image]) for image in images]
        sightings.sort(key=lambda dog: dog.seen_as[0].weight_of_evidence, reverse=True)
        dogs: list[Dog] = []
        for sighting in sightings:
            (seen,) = sighting.seen_as
            fits = (
                [dog for dog in dogs if seen in dog.seen_as]
                or [dog for dog in dogs if dog.is_surely(seen)]
                or [dog for dog in dogs if dog.may_be(seen)]
            )
            if len(fits) != 1:
                dogs.append(sighting)
                continue
            fits[0].seen_as = list(dict.fromkeys([*fits[0].seen_as, seen]))
            fits[0].images += sighting.images
            fits[0].withdrawn_as = fits[0].withdrawn_as or sighting.withdrawn_as
        # The first dog to come keeps the id's own pseudonym.
        taken = any(dog.withdrawn_as == pseudonym for dog in dogs)
        for dog in filter(lambda dog: dog.images, dogs):
            is_first = images[0] in dog.images and not taken
            own = pseudonym if is_first else self._key.patient(pseudonym, repr(dog.seen_as[0]))
            for image in dog.images:
                self._ids[image][dog.withdrawn_as or own] = pseudonym
        leads = [dog.withdrawn_as or dog.images[0] for dog in dogs]
        for n, lead in enumerate(leads):
            self._doubts += [(lead, other, SHARED_ID) for other in leads[:n][-CROWD:]]

    def _join_across_ids(self) -> None:
        """A user's word joins films, and so does one id, name and birth date at two sites."""
        alike = defaultdict(list)
        for given in self._given.ids:
            own = self._particulars[given.image]
            if own.name and own.born and not own.identity:
                alike[given.name, own.name, own.born].append(given.image)
        for images in alike.values():
            common = min(pseudonym for image in images for pseudonym in self._ids[image])
            for image in images:
                self._ids[image].setdefault(common, common)
        for image in self._films:
            if identity := self._particulars[image].identity:
                self._ids[image][f"p{identity}"] = f"p{identity}"

    def _doubt_across_ids(self, patients: dict[str, str]) -> None:
        sharing: dict[tuple[Hashable, ...], dict[str, str]] = defaultdict(dict)

        def share(image: str, what: str, *values: Hashable) -> None:
            if all(values):
                sharing[what, *values].setdefault(patients[image], image)

        for given in self._given.ids:
            own = self._particulars[given.image]
            share(given.image, "one id and name", given.name, own.name)
            share(given.image, "one id and birth date", given.name, own.born)
        for image in self._films:
            own, tags = self._particulars[image], self._trusted_tags(image)
            share(image, "one name and birth date", own.name, own.born)
            share(image, "one StudyInstanceUID", tags and tags.study_uid)
        for (what, *_), by_patient in sharing.items():
            first, *others = by_patient.values()
            for other in others if len(others) < CROWD else ():
                if not self._particulars[first].differs(self._particulars[other]):
                    self._doubts.append((other, first, f"they have {what}"))

    def _open_doubts(self, patients: dict[str, str]) -> dict[str, set[str]]:
        """Note each doubt that no identity has settled, and give each film's side of them."""
        settled = {patients[i] for i in self._films if self._particulars[i].identity}
        maybe_same: dict[str, set[str]] = defaultdict(set)
        noted, name_of = set(), self._evidence.name_of
        for first, second, why in self._doubts:
            pair = frozenset(patients.get(side, side) for side in (first, second))
            if len(pair) == 1 or pair <= settled or pair in noted:
                continue
            noted.add(pair)
            here = [side for side in (first, second) if side in self._films]
            if len(here) == 2:
                maybe_same[first].add(second)
                reason = f"may show the same dog as {name_of(second)}: {why}. {SETTLE}"
                self.notes.append(Note(name_of(first), reason))
            elif here and patients[here[0]] not in settled:
                self._doubt_with_absent(here[0], second if here[0] == first else first, maybe_same)
        return maybe_same

    def _doubt_with_absent(self, image: str, pseudonym: str, maybe: dict[str, set[str]]) -> None:
        """The other patient was withdrawn, or only another copy of the study has their files."""
        others = [i for i, film in self._films.items() if pseudonym in film.patient_ids]
        maybe[image].update(others[:1])
        if others:
            reason = f"may show the same dog as {others[0]}: {NO_SITE}. {SETTLE}"
        else:
            reason = (
                f"has a withdrawn patient's id. If it is theirs, use `corvet withdraw {image}`. "
                "If not, give it a word of its own in a table of image and identity"
            )
        self.notes.append(Note(self._evidence.name_of(image), reason))
