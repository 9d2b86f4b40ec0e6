"""Find the patient whom a table or a command means by an id."""

from collections import defaultdict

from corvet.domain.manifest import Manifest
from corvet.study.key import Key
from corvet.study.store import Store


class Directory:
    def __init__(self, key: Key, manifest: Manifest, store: Store) -> None:
        self._key, self._tagged = key, set(manifest.tagged_sites)
        films = manifest.stored.values()
        self._sites = sorted({film.site for film in films if film.site} | self._tagged)
        self._patients: dict[str, set[str]] = defaultdict(set)  # by the pseudonym of an id
        for film in films:
            for pseudonym in (*film.patient_ids, *film.shared_ids.values()):
                self._patients[pseudonym].add(film.patient)
        self._present = {film.patient for film in films}
        # A withdrawn patient keeps their id, or their rows would go to another who has it.
        withdrawn = {(shared, own) for shared, own, _ in store.withdrawn_dogs()}
        for pseudonym, own in withdrawn | {(p, p) for p in manifest.withdrawn.patients}:
            self._patients[pseudonym].add(own)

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
        if (count := len(self.find(site, name))) <= 1:
            return "no film has this patient and site. The row is kept, and used once one has"
        sites = [self._key.site(site)] if site else ["", *self._sites]
        if any(len(self._at(place, name)) > 1 for place in sites):
            return "several dogs have this id at one site. Name the film in a column called image"
        return f"{count} sites have a patient of this id. Add a column named site"

    def _at(self, site: str, name: str) -> set[str]:
        return self._patients.get(self._key.patient(site, name), set())
