"""Find the patient whom a table or a command means by an id."""

from collections import defaultdict

from corvet.domain.manifest import Manifest
from corvet.domain.names import is_id, plain_name
from corvet.domain.radiograph import Radiograph
from corvet.ingest.evidence import site_of
from corvet.ingest.films import set_aside_files
from corvet.study.key import Key
from corvet.study.store import Store

SET_ASIDE = "set aside "  # before the pseudonym of an animal that has no stored film


class Directory:
    def __init__(self, key: Key, manifest: Manifest, store: Store) -> None:
        self._key, self._tagged = key, set(manifest.tagged_sites)
        films = manifest.stored.values()
        self._sites = {film.site for film in films if film.site} | self._tagged
        self._patients: dict[str, set[str]] = defaultdict(set)  # by the pseudonym of an id
        for film in films:
            for pseudonym in (*film.patient_ids, *film.shared_ids.values()):
                self._patients[pseudonym].add(film.patient)
        self._present = {film.patient for film in films}
        # A withdrawn patient keeps their id, or their rows would go to another who has it.
        for dog in manifest.withdrawn.dogs:
            self._patients[dog.id].add(dog.patient)
        for pseudonym in manifest.withdrawn.patients:
            self._patients[pseudonym].add(pseudonym)
        self._add_unstored(store, list(films))

    def _add_unstored(self, store: Store, films: list[Radiograph]) -> None:
        """So does an animal whose files were all set aside, such as a cat."""
        stored = defaultdict(list)
        for film in films:
            for pseudonym in (*film.patient_ids, *film.shared_ids.values()):
                stored[pseudonym].append(film)
        for source, tags in set_aside_files(store):
            if not is_id(name := plain_name(source.patient)):
                continue
            site = site_of(self._key, source.site, source.institution)
            pseudonym, seen = self._key.patient(site, name), self._key.particulars(tags)
            if namesakes := stored.get(pseudonym):
                is_other = all(seen.differs(film.particulars) for film in namesakes) or (
                    source.cause == "species" and not any(film.set_aside for film in namesakes)
                )
            else:  # With no site, it may be another view of a dog that is stored under one.
                is_other = bool(site) or not self._sites
            if is_other:
                self._patients[pseudonym].add(SET_ASIDE + pseudonym)
            if site:
                self._sites.add(site)
            if site and not source.site:
                self._tagged.add(site)

    def find(self, site: str, name: str, *, any_site: bool = False) -> set[str]:
        """Everyone whom the id may mean. A site is given by its plain name.

        A table that names no site need not know what the tags call it. It does not reach a
        site that was named with `--site`, unless `any_site` is set.
        """
        patients = self._at(self._key.site(site), name)
        if not site:
            elsewhere = {other: self._at(other, name) for other in self._sites}
            if any_site or any(elsewhere[tagged] for tagged in self._tagged):
                patients = patients.union(*elsewhere.values())
        return patients

    def patient(self, site: str, name: str) -> str | None:
        """The patient of this study whom the id means, if there is exactly one."""
        fits = self.find(site, name)
        return min(fits) if len(fits) == 1 and fits <= self._present else None

    def why_none(self, site: str, name: str) -> str:
        fits = self.find(site, name)
        if len(fits) == 1 and min(fits).startswith(SET_ASIDE):
            return "all of this patient's films were set aside, so the row is not used"
        if (count := len(fits)) <= 1:
            return "no film has this patient and site. The row is kept, and used once one has"
        sites = [self._key.site(site)] if site else ["", *self._sites]
        if any(len(self._at(place, name)) > 1 for place in sites):
            return (
                "several animals have this id at one site. Name the film in a column called image"
            )
        return f"{count} sites have a patient of this id. Add a column named site"

    def _at(self, site: str, name: str) -> set[str]:
        return self._patients.get(self._key.patient(site, name), set())
