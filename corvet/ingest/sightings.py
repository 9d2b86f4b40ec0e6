"""List each time that an id was seen: on a film here, in another copy, or on a withdrawn dog."""

from collections import defaultdict
from typing import NamedTuple

from corvet.domain.manifest import Manifest
from corvet.domain.particulars import UNKNOWN, Particulars
from corvet.domain.traits import Tags
from corvet.ingest.evidence import Evidence
from corvet.ingest.patient_ids import GivenId, GivenIds
from corvet.study.key import Key

FEW_IDS, MOST_IDS = 4, 30  # that one name and birth date can have and still be one dog's


class Sighting(NamedTuple):
    subject: str  # a film's id, or a withdrawn dog's pseudonym
    id: str  # the pseudonym of the id at its site
    bare_id: str  # that of the id without a site, where it is known
    particulars: Particulars
    earlier: str = ""  # the pseudonym that the dog has had under this id
    withdrawn: bool = False

    @property
    def lacks_site(self) -> bool:
        return self.id == self.bare_id


def read_particulars(
    key: Key, manifest: Manifest, evidence: Evidence, given: GivenIds
) -> dict[str, Particulars]:
    """From each film's tags, or else as the copy of the study that has its file recorded them."""
    particulars = {image: film.particulars for image, film in manifest.stored.items()}
    bearers: dict[str, dict[str, Tags]] = defaultdict(dict)
    for image, tags in evidence.tags.items():
        particulars[image] = UNKNOWN if image in given.untrusted else key.particulars(tags)
        if particulars[image].animal:
            bearers[particulars[image].animal][image] = tags
    for films in bearers.values():
        for image in films if _is_filler(list(films.values())) else ():
            particulars[image] = Particulars(id=particulars[image].id, sex=particulars[image].sex)
    for image, film in manifest.stored.items():
        words = [key.identity(table, word) for table, word in evidence.identities(image)]
        if identities := tuple(dict([*film.particulars.identities, *words]).items()):
            particulars[image] = particulars[image].model_copy(update={"identities": identities})
    return particulars


def _is_filler(films: list[Tags]) -> bool:
    """Whether a name and birth date are an anonymiser's, and not of a dog with an id a visit."""
    if (ids := len({tags.patient for tags in films})) <= FEW_IDS:
        return False
    sexes = {tags.traits.sex for tags in films} - {None}
    breeds = {tags.traits.breed for tags in films} - {None}
    visits = {(tags.patient, tags.traits.date) for tags in films if tags.traits.date}
    share_a_day = len({day for _, day in visits}) < len(visits)
    return ids > MOST_IDS or len(sexes) > 1 or len(breeds) > 1 or share_a_day


def list_sightings(
    key: Key,
    manifest: Manifest,
    evidence: Evidence,
    given: GivenIds,
    particulars: dict[str, Particulars],
) -> list[Sighting]:
    def sighting(given_id: GivenId, site: str) -> Sighting:
        film, at_site = films[given_id.image], key.patient(site, given_id.name)
        earlier = (p for p in film.patient_ids if film.shared_ids.get(p, p) == at_site)
        bare_id = key.patient("", given_id.name)
        return Sighting(film.id, at_site, bare_id, particulars[film.id], next(earlier, ""))

    films, withdrawn = manifest.stored, manifest.withdrawn
    dogs = [(dog.patient, dog.id, dog.particulars) for dog in withdrawn.dogs]
    described = {patient for patient, _, _ in dogs}  # Release 0.1.0 kept only the pseudonym.
    dogs += [(p, p, UNKNOWN) for p in withdrawn.patients if p not in described]
    sightings = [Sighting(p, at_site, seen.id, seen, p, True) for p, at_site, seen in dogs]
    named_here = {given_id.image for given_id in given.ids} | evidence.tags.keys()
    for film in (film for image, film in films.items() if image not in named_here):
        seen = particulars[film.id]
        for own in film.patient_ids:
            sightings.append(Sighting(film.id, film.shared_ids.get(own, own), seen.id, seen, own))
    sightings += [sighting(given_id, given_id.site) for given_id in given.ids if given_id.site]
    sites = SiteFinder(key, given, sightings)
    for given_id in given.ids:
        if not given_id.site:
            sightings.append(sighting(given_id, sites.find(given_id, particulars[given_id.image])))
    return sightings


class SiteFinder:
    """Finds the site of an id that came without one, where the evidence leaves no doubt."""

    def __init__(self, key: Key, given: GivenIds, sightings: list[Sighting]) -> None:
        self._key, self._tagged = key, given.tagged_sites
        self._sites = sorted({*given.sites.values(), *given.tagged_sites} - {""})
        self._seen: dict[str, set[Particulars]] = defaultdict(set)
        for sighting in sightings:
            self._seen[sighting.id].add(sighting.particulars)
        self._sites_in: dict[str | None, set[str]] = defaultdict(set)  # by batch
        for given_id in given.ids:
            if given_id.site:
                self._sites_in[given_id.batch].add(given_id.site)

    def find(self, given_id: GivenId, own: Particulars) -> str:
        at = {site: self._seen.get(self._key.patient(site, given_id.name)) for site in self._sites}
        seen = {site: others for site, others in at.items() if others}
        sure = [site for site, others in seen.items() if any(map(own.agrees, others))]
        fitting = [site for site, others in seen.items() if not all(map(own.differs, others))]
        if given_id.batch is not None:  # One export from one clinic has one set of ids.
            likely = [site for site in fitting if self._sites_in[given_id.batch] == {site}]
        else:  # A table that names no site need not know what the tags call it.
            likely = [site for site in fitting if len(seen) == 1 and site in self._tagged]
        chosen = sure or likely
        return chosen[0] if len(chosen) == 1 else ""
