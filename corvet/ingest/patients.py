"""Give each image its patient and traits, from its tags and then the tables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from corvet.domain.manifest import Entry, Manifest
from corvet.domain.names import is_id, plain_name
from corvet.domain.traits import Traits, age_on
from corvet.errors import Problem
from corvet.ingest import pending_rows as claims
from corvet.ingest.patient_tables import Description
from corvet.ingest.pending_rows import Kept
from corvet.io.image_names import tidy_path, without_suffix
from corvet.study.key import Key
from corvet.study.store import Store


class Roster:
    """The manifest's entries hold shifted dates, and `tagged` holds the inbox's real ones."""

    def __init__(self, store: Store, key: Key, manifest: Manifest) -> None:
        self._store, self._key, self._entries = store, key, manifest.images
        self.tagged_sites, self._gone = set(manifest.tagged_sites), manifest.withdrawn.patients
        self.problems: list[Problem] = []
        self._sites = {image: entry.site or "" for image, entry in self._entries.items()}
        self._rows = [
            (claim, Description.model_validate_json(claim.content))
            for claim in claims.kept(store, "film", matched=True)
            if claim.image in self._entries
        ]

    def placed(self, tagged: Mapping[str, Traits], *, trust_ids: bool) -> dict[str, Entry]:
        ids = self._ids(trust_ids=trust_ids)
        patients = link(ids, {image: entry.twins for image, entry in self._entries.items()})
        traits, entries = self._traits(tagged, ids), dict(self._entries)
        for image, entry in self._entries.items():
            update = {
                "patient": patients[image],
                "patient_ids": tuple(sorted(ids[image])),
                "site": self._sites[image] or None,
                "traits": self._shifted(entry, traits.get(image), patients[image]),
            }
            if any(getattr(entry, name) != value for name, value in update.items()):
                entries[image] = entry.model_copy(update=update)
        return entries

    def _ids(self, *, trust_ids: bool) -> dict[str, set[str]]:
        key, here = self._key, defaultdict[str, set[str]](set)
        query = "SELECT image, site, patient, institution FROM sources ORDER BY site != '', rowid"
        sources = [row for row in self._store.execute(query) if row[0] in self._entries]
        for image, site, _, institution in sources:
            self._sites[image] = key.site(site or plain_name(institution)) or self._sites[image]
            if institution and not site:
                self.tagged_sites.add(self._sites[image])
        tagged = [
            (i, name) for i, _, one, _ in sources if trust_ids and is_id(name := plain_name(one))
        ]
        self._take_stated_sites(tagged)
        for image, name in tagged:
            here[image].add(key.patient(self._sites[image], name))
        kept = {image: set(entry.patient_ids) for image, entry in self._entries.items()}
        known = {one for ids in (*here.values(), *kept.values(), self._gone) for one in ids}
        sites = self._all_sites()
        for claim, name in self._stated_ids():
            own, site = key.patient(self._sites[claim.image], name), self._sites[claim.image]
            others = (
                set() if site else set(key.patients("", name, sites=sites, known=known)) - {own}
            )
            here[claim.image].add(others.pop() if len(others) == 1 else own)
        return kept | here

    def _take_stated_sites(self, tagged: list[tuple[str, str]]) -> None:
        """A table that gives one of a patient's films a site gives it to them all."""
        stated = {claim.image: self._key.site(claim.site) for claim, _ in self._rows if claim.site}
        films = defaultdict(list)
        for image, name in tagged:
            films[self._sites[image], name].append(image)
        for own in films.values():
            if len(given := {stated[image] for image in own if image in stated}) == 1:
                self._sites |= dict.fromkeys(own, given.pop())
        self._sites |= stated

    def _all_sites(self) -> dict[str, bool]:
        return {s: s in self.tagged_sites for s in {*self._sites.values(), *self.tagged_sites} if s}

    def _stated_ids(self) -> list[tuple[Kept, str]]:
        """The last file to name an image stands, so that a wrong id can be corrected."""
        named = [
            ((claim.image, without_suffix(tidy_path(claim.reference))), claim, row.patient)
            for claim, row in self._rows
            if row.patient
        ]
        last = {subject: claim.submission for subject, claim, _ in named}
        return [
            (claim, name) for subject, claim, name in named if last[subject] == claim.submission
        ]

    def _traits(self, tagged: Mapping[str, Traits], ids: dict[str, set[str]]) -> dict[str, Traits]:
        """With real dates, for the images of which this machine knows anything."""
        traits = {i: self._key.real_traits(self._entries[i]).over(one) for i, one in tagged.items()}
        rows = [*self._of_patients(ids), *((claim.image, row) for claim, row in self._rows)]
        for image, row in rows:
            traits[image] = row.traits.over(
                traits.get(image) or self._key.real_traits(self._entries[image])
            )
        for image, row in rows:
            traits[image] = Traits(age_years=age_on(traits[image].date, row.born)).over(
                traits[image]
            )
        return traits

    def _of_patients(self, ids: dict[str, set[str]]) -> Iterable[tuple[str, Description]]:
        films = defaultdict(list)
        for image, own in ids.items():
            for name in own:
                films[name].append(image)
        rows = claims.kept(self._store, "patient", matched=False)
        latest = {claim.origin: claim.submission for claim in rows}
        sites, known = self._all_sites(), {*films, *self._gone}
        for claim in rows:
            fits = self._key.patients(claim.site, claim.reference, sites=sites, known=known)
            if len(fits) == 1 and fits[0] in films:
                row = Description.model_validate_json(claim.content)
                # It does not say which of the patient's films its date is of.
                undated = row.traits.model_copy(update={"date": None})
                yield from ((i, row.model_copy(update={"traits": undated})) for i in films[fits[0]])
            elif latest[claim.origin] == claim.submission:
                self.problems.append(Problem(claim.origin, f"{claim.reference!r}: {unfit(fits)}"))

    def _shifted(self, entry: Entry, real: Traits | None, patient: str) -> Traits:
        if real is None and patient == entry.patient:
            return entry.traits
        real = real or self._key.real_traits(entry)
        return real.shifted(self._key.shift(patient)) if real.date else real


def unfit(patients: list[str]) -> str:
    if patients[1:]:
        return f"{len(patients)} sites have a patient of this id. Add a column named site"
    return "no film has this patient and site. The row is kept, and used once one has"


def link(ids: Mapping[str, set[str]], twins: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """Each image's patient. A film under two ids, or in two copies, makes one patient of both."""
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while (parent := parents.get(name, name)) != name:
            parents[name] = parents.get(parent, parent)
            name = parents[name]
        return name

    for image, own in ids.items():
        for other in (*own, *twins[image]):
            # A pseudonym names the group where there is one.
            first, second = sorted((root(image), root(other)), key=lambda n: (n[0] != "p", n))
            parents[second] = first
    return {image: root(image) for image in ids}
