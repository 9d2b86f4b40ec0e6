"""Sort a study's films by what they show, with the user's corrections for a site or a file."""

from collections import defaultdict

from corvet.domain.names import is_id, plain_name
from corvet.domain.particulars import Particulars
from corvet.domain.radiograph import Radiograph
from corvet.domain.traits import Stated, Tags
from corvet.errors import Note, Problem
from corvet.ingest.evidence import (
    DescribedRow,
    Evidence,
    described,
    ignored_tags,
    site_of,
    stated_in,
)
from corvet.ingest.films import Arrivals, file_mark, set_aside_files
from corvet.ingest.matching import Matcher, NoMatchError, SetAsideMatchError
from corvet.io.images.sorting import Sorting, names_a_species, sort_film
from corvet.study.folder import Study
from corvet.study.key import Key
from corvet.study.store import Store


class Sorter:
    def __init__(self, study: Study, key: Key) -> None:
        self._wanted, self._settings, self._key = study.protocol.wanted, study.params.ingest, key
        self._params_name = study.params_file.name
        self._sites: set[str] = set()
        self.problems: list[Problem] = []

    def reconsider(self, store: Store, arrivals: Arrivals) -> None:
        """Take in the files that tags set aside, where a table or a setting overrules those."""
        corrections, in_inbox = self._corrections(store), {}
        for file in arrivals.files:
            in_inbox[file_mark(file.content)] = file
        latest = {source.origin: source for source in store.sources()}
        admitted = []
        for source, tags in set_aside_files(store):
            if source != latest[source.origin]:
                continue
            site = site_of(self._key, source.site, source.institution)
            sorting = self._sort(tags, site, stated_in(corrections[source.mark]))
            if source.mark not in in_inbox:
                if not sorting.cause:
                    reason = "is no longer set aside, but has left the inbox. Add it again"
                    self.problems.append(Note(source.origin, reason))
            elif sorting.cause:
                self.problems.append(Problem(source.origin, _with_advice(sorting, site)))
            else:
                admitted.append(in_inbox[source.mark])
        arrivals.admit(admitted)

    def sort_stored(
        self,
        store: Store,
        films: dict[str, Radiograph],
        evidence: Evidence,
        patient_rows: dict[str, list[DescribedRow]],
    ) -> dict[str, Radiograph]:
        """Give each stored film its view, and mark those that are not wanted."""
        # The species that a table gives one film holds for its patient's others.
        species = defaultdict(list, {name: [*rows] for name, rows in patient_rows.items()})
        for image, pairs in evidence.rows.items():
            species[films[image].patient] += [pair for pair in pairs if pair.says.stated.species]
        other_species = self._other_species(store)
        updated = {}
        for image, film in films.items():
            of_patient = stated_in(sorted(species[film.patient], key=lambda pair: pair.row.number))
            stated = stated_in(evidence.rows.get(image, ()))
            stated = stated.model_copy(update={"species": of_patient.species})
            tags = _with_species(evidence.tags.get(image, Tags()), film, other_species)
            if image in evidence.origins:
                sorting = self._sort(tags, film.site or "", stated)
            else:
                sorting = self._sort_without_file(film, stated)
            updated[image] = self._marked(film, sorting, evidence.name_of(image))
        for name in self._settings.ignore_tags_at:
            if self._sites and self._sites.isdisjoint((name, self._key.site(plain_name(name)))):
                reason = f"ingest.ignore_tags_at names {name!r}, which is the site of no film"
                self.problems.append(Note(self._params_name, reason))
        return updated

    def _marked(self, film: Radiograph, sorting: Sorting, name: str) -> Radiograph:
        traits, cause = film.traits.model_copy(update={"view": sorting.view}), sorting.cause
        side = self._settings.side
        if cause:
            self.problems.append(Problem(name, _with_advice(sorting, film.site or "")))
        elif self._settings.require_side and traits.side not in (None, side):
            cause = "view"
            reason = f"set aside, as it is a {traits.view}, and ingest.side requires {side}"
            self.problems.append(Problem(name, reason))
        return film.model_copy(update={"traits": traits, "set_aside": cause})

    def _sort_without_file(self, film: Radiograph, stated: Stated) -> Sorting:
        """Another copy of the study has the tags, so its verdict stands where no table speaks."""
        stated = stated.over(Stated(view=film.traits.view or ""))
        sorting, cause = self._sort(Tags(), film.site or "", stated), film.set_aside
        if cause and not sorting.cause and not dict(stated).get(cause):
            return Sorting(sorting.view, cause, "was set aside in another copy of the study")
        return sorting

    def _other_species(self, store: Store) -> dict[str, list[tuple[Particulars, str]]]:
        """The animals that tags show to be of another species, by the pseudonym of their id."""
        animals = defaultdict(list)
        for source, tags in set_aside_files(store):
            if source.cause == "species" and is_id(name := plain_name(source.patient)):
                site = site_of(self._key, source.site, source.institution)
                animal = self._key.particulars(tags), tags.species or tags.breed
                animals[self._key.patient(site, name)].append(animal)
        return animals

    def _sort(self, tags: Tags, site: str, stated: Stated) -> Sorting:
        self._sites.add(site)
        return sort_film(self._wanted, tags, ignored_tags(self._settings, self._key, site), stated)

    def _corrections(self, store: Store) -> dict[str, list[DescribedRow]]:
        """The rows that say what a file which is not stored shows, by the file's mark."""
        corrections = defaultdict(list)
        pending = described(store.rows("film", matched=False))
        if pending := [pair for pair in pending if pair.says.stated != Stated()]:
            matcher = Matcher(store.sources(), ())
            for pair in pending:
                try:
                    matcher.find(pair.row)
                except SetAsideMatchError as match:
                    corrections[match.mark].append(pair)
                except NoMatchError:
                    continue  # It names a stored film, or is reported when the rows are matched.
        return corrections


def _with_species(
    tags: Tags, film: Radiograph, other_species: dict[str, list[tuple[Particulars, str]]]
) -> Tags:
    """A film whose tags name no species is of the species that its patient's other files name."""
    for pseudonym in film.patient_ids:
        for particulars, species in other_species.get(pseudonym, ()):
            if not (particulars.differs(film.particulars) or names_a_species(tags)):
                return tags.model_copy(update={"species": species})
    return tags


def _with_advice(sorting: Sorting, site: str) -> str:
    cause = sorting.cause
    ways = [] if cause == "modality" else [f"correct it in a table of image and {cause}"]
    setting = f"ingest.ignore_tags_at for the site {site}" if site else "ingest.ignore_tags"
    ways.append(f"add {cause} to {setting}")
    return f"{sorting.reason}. If that is wrong, {', or '.join(ways)}"
