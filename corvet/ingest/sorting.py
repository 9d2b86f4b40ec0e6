"""Sort a study's films by what they show, with the user's corrections for a site or a file."""

from collections import defaultdict

from corvet.domain.names import plain_name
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
from corvet.ingest.films import Arrivals, LeftOut, file_mark
from corvet.ingest.matching import Matcher, NoMatchError, SetAsideMatchError
from corvet.io.images.sorting import Sorting, sort_film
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
        outcomes = {file_mark(content): outcome for content, outcome in arrivals.outcomes.items()}
        admitted = []
        for source in {source.origin: source for source in store.sources()}.values():
            outcome = outcomes.get(source.mark)
            if not (isinstance(outcome, LeftOut) and outcome.tags):
                continue
            site = site_of(self._key, source.site, source.institution)
            sorting = self._sort(outcome.tags, site, stated_in(corrections[source.mark]))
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
        films: dict[str, Radiograph],
        evidence: Evidence,
        patient_rows: dict[str, list[DescribedRow]],
    ) -> dict[str, Radiograph]:
        """Give each stored film its view, and mark those that are not wanted."""
        # The species that a table gives one film holds for its patient's others.
        species: dict[str, list[DescribedRow]] = defaultdict(list)
        for image, pairs in evidence.rows.items():
            species[films[image].patient] += [pair for pair in pairs if pair.says.stated.species]
        updated = {}
        for image, film in films.items():
            of_patient = [*patient_rows.get(film.patient, ()), *species[film.patient]]
            of_patient.sort(key=lambda pair: pair.row.number)
            of_film = stated_in(evidence.rows.get(image, ()))
            stated = of_film.model_copy(update={"species": stated_in(of_patient).species})
            sorting = self._sort(evidence.tags.get(image, Tags()), film.site or "", stated)
            if image not in evidence.origins and stated == Stated():  # Another copy sorted it.
                cause = None if self._is_of_a_side(film) else film.set_aside
                sorting = Sorting(film.traits.view, cause, "was set aside in another copy")
            traits = film.traits.model_copy(update={"view": sorting.view})
            side = self._settings.side
            if sorting.cause:
                reason = _with_advice(sorting, film.site or "")
                self.problems.append(Problem(evidence.name_of(image), reason))
            elif self._settings.require_side and traits.side not in (None, side):
                sorting = sorting._replace(cause="view")
                reason = f"set aside, as it is a {traits.view}, and ingest.side requires {side}"
                self.problems.append(Problem(evidence.name_of(image), reason))
            updated[image] = film.model_copy(update={"traits": traits, "set_aside": sorting.cause})
        for name in self._settings.ignore_tags_at:
            if self._sites and self._sites.isdisjoint((name, self._key.site(plain_name(name)))):
                reason = f"ingest.ignore_tags_at names {name!r}, which is the site of no film"
                self.problems.append(Note(self._params_name, reason))
        return updated

    def _is_of_a_side(self, film: Radiograph) -> bool:
        """Whether only `require_side` can have set it aside."""
        return (
            film.set_aside == "view" and bool(film.traits.side) and self._wanted.view == "lateral"
        )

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


def _with_advice(sorting: Sorting, site: str) -> str:
    cause = sorting.cause
    ways = [] if cause == "modality" else [f"correct it in a table of image and {cause}"]
    setting = f"ingest.ignore_tags_at for the site {site}" if site else "ingest.ignore_tags"
    ways.append(f"add {cause} to {setting}")
    return f"{sorting.reason}. If that is wrong, {', or '.join(ways)}"
