"""Bring the manifest up to date with the inbox."""

from collections.abc import Iterable
from functools import cache

from corvet.domain.manifest import Manifest, Withdrawn
from corvet.domain.radiograph import Radiograph, Split
from corvet.domain.read import Read
from corvet.domain.splits import Splits
from corvet.errors import Note, Problem
from corvet.inference.starter import load_starter
from corvet.ingest.copies import near_copies
from corvet.ingest.evidence import Evidence
from corvet.ingest.films import Arrivals, LeftOut, TakenIn, exclusions
from corvet.ingest.patient_ids import GivenIds
from corvet.ingest.patient_tables import parse_films, parse_patients
from corvet.ingest.patients import Identification
from corvet.ingest.pending_rows import match_rows, submit_rows
from corvet.ingest.placing import place_films
from corvet.ingest.redo import redo_films
from corvet.ingest.sorting import Sorter
from corvet.ingest.visits import rows_by_patient, with_traits
from corvet.io.images.quality import FLAWS
from corvet.study.erasure import erase_films
from corvet.study.film_vault import FilmVault
from corvet.study.folder import Study
from corvet.study.key import Key
from corvet.study.read_log import ReadLog
from corvet.study.safekeeping import displaced_stages, keeping, kept_copy
from corvet.study.store import Store, open_store

MOST_TWINS = 4  # of an image, which is enough to link a crowd
WITHDRAWN = "its patient was withdrawn. Delete the file"
STILL_HERE = "is now known to be a withdrawn patient's. Use `corvet withdraw` on this id"


def ingest(study: Study) -> tuple[Manifest, list[Problem]]:
    study.images.mkdir(parents=True, exist_ok=True)
    with open_store(study) as store:
        ingestion = Ingestion(study, store)
        manifest = ingestion.run()
        store.replace_problems("ingest", ingestion.problems)
    FilmVault(study).keep({image: film.redone for image, film in manifest.stored.items()})
    with keeping(study, study.manifest):
        manifest.save(study.manifest, indent=None)
    return manifest, ingestion.problems


def _whole_manifest(study: Study) -> Manifest:
    """A manifest from another copy of the study is joined with the one that this machine kept."""
    given = Manifest.load(study.manifest)
    if "ingest" not in displaced_stages(study):
        return given
    whole = given.with_films_of(Manifest.load(kept_copy(study, study.manifest)))
    films = whole.stored
    FilmVault(study).put_back(
        i for i, film in given.stored.items() if film.redone != films[i].redone
    )
    return whole


class Ingestion:
    def __init__(self, study: Study, store: Store) -> None:
        self._study, self._store = study, store
        earlier = _whole_manifest(study)
        self._key = Key(study, earlier)
        self._withdrawn = earlier.withdrawn | Withdrawn.load(study.withdrawn)
        self._earlier = earlier.without(self._withdrawn.images)
        self._arrivals = Arrivals(study, store, self._key, self._earlier)
        self._sorter = Sorter(study, self._key)
        self._tagged_sites = set(earlier.tagged_sites)
        self.problems: list[Problem] = []

    def run(self) -> Manifest:
        study, store, arrivals = self._study, self._store, self._arrivals
        tables = [file for file in store.inbox() if file.is_table]
        self.problems += submit_rows(study, store, "film", tables, parse_films)
        self.problems += submit_rows(study, store, "patient", tables, parse_patients)
        arrivals.take_in()
        self._sorter.reconsider(store, arrivals)
        films, notes = redo_films(study, store, arrivals, self._earlier.stored, self._marked_films)
        films = films | self._new_films()
        self.problems += notes + match_rows(store, "film", films)
        films = self._without_withdrawn(self._described(films))
        given: dict[str, set[Split]] = {
            i: set() for i in films.keys() - self._earlier.stored.keys()
        }
        for file in arrivals.files:
            outcome = arrivals.outcomes[file.content]
            if isinstance(outcome, TakenIn) and outcome.image in given and file.split:
                given[outcome.image].add(file.split)
        used = cache(self._used_films)
        films = place_films(films, given, test_share=study.params.ingest.test_share, used=used)
        self._note_files(films)
        return self._manifest(films)

    def _new_films(self) -> dict[str, Radiograph]:
        outcomes = (self._arrivals.outcomes[file.content] for file in self._arrivals.files)
        stored = self._earlier.stored
        new = {o.image: o for o in outcomes if isinstance(o, TakenIn) and o.image not in stored}
        known = {image: film.perceptual_hash for image, film in stored.items()}
        hashes = {image: outcome.perceptual_hash for image, outcome in new.items()}
        # The starter's films have no ids, so their hashes stand for them.
        learnt = {
            value: value for value in load_starter(self._study.starter).training.starter_films
        }
        copies = near_copies(self._study, hashes, known | self._withdrawn.images | learnt)
        return {
            image: Radiograph(
                **outcome.model_dump(exclude={"image", "tags"}),
                id=image,
                split="train",
                patient=image,
                twins=tuple(
                    sorted(name for name in copies[image] if name not in learnt)[:MOST_TWINS]
                ),
                starter_twin=min(copies[image].intersection(learnt), default=""),
            )
            for image, outcome in new.items()
        }

    def _described(self, films: dict[str, Radiograph]) -> dict[str, Radiograph]:
        """Give each film its patient, its traits and its view."""
        key, store = self._key, self._store
        evidence = Evidence(store, self._arrivals.outcomes, films)
        given = GivenIds(key, self._draft(films), evidence, self._study.params.ingest)
        self._tagged_sites = given.tagged_sites
        identification = Identification(key, self._draft(films), evidence, given)
        identified = identification.identified()
        patient_rows, unmatched = rows_by_patient(key, store, self._draft(identified))
        described, notes = with_traits(key, identified, films, evidence, patient_rows)
        described = self._sorter.sort_stored(store, described, evidence, patient_rows)
        self.problems += identification.notes + unmatched + notes + self._sorter.problems
        return described

    def _draft(self, films: dict[str, Radiograph]) -> Manifest:
        sites = sorted(self._tagged_sites)
        return Manifest(images=films, tagged_sites=sites, withdrawn=self._withdrawn)

    def _without_withdrawn(self, films: dict[str, Radiograph]) -> dict[str, Radiograph]:
        covered = {image for image, film in films.items() if self._withdrawn.covers(film)}
        # One that is already here may have reads, and the link may be a slip, so a person decides.
        earlier = covered & self._earlier.stored.keys()
        self.problems += [Problem(image, STILL_HERE) for image in sorted(earlier)]
        if new := covered - earlier:
            self._withdrawn |= Withdrawn(images={i: films[i].perceptual_hash for i in new})
            self._withdrawn.save(self._study.withdrawn)
        erase_films(self._study, self._store, self._withdrawn.images)
        return {image: film for image, film in films.items() if image not in new}

    def _reads(self) -> Iterable[Read]:
        return ReadLog(self._study, self._store, self._withdrawn).reads.values()

    def _marked_films(self) -> set[str]:
        return {read.image for read in self._reads() if not read.rejected}

    def _used_films(self) -> set[str]:
        """The films that someone has read, or that a model may have learnt from unread."""
        return {read.image for read in self._reads()} | Splits.load(
            self._study.splits
        ).images.keys()

    def _note_files(self, films: dict[str, Radiograph]) -> None:
        """Say what became of the last version of each file, unless sorting has said it."""
        for origin, file in {file.origin: file for file in self._arrivals.files}.items():
            outcome = self._arrivals.outcomes[file.content]
            if isinstance(outcome, LeftOut):
                if not outcome.tags:
                    self.problems.append(Problem(origin, outcome.reason))
                continue
            if not (film := films.get(outcome.image)):
                self.problems.append(Problem(origin, WITHDRAWN))
                continue
            if file.split not in (None, film.split):
                note = f"given as {file.split}, but its patient is in {film.split} and stays there"
                self.problems.append(Note(origin, note))
            if outcome.flaws:
                note = f"kept, though it is {' and '.join(FLAWS[flaw] for flaw in outcome.flaws)}"
                self.problems.append(Note(origin, note))

    def _manifest(self, films: dict[str, Radiograph]) -> Manifest:
        earlier = self._earlier.excluded
        of_files = {mark: cause for mark, cause in earlier.items() if not mark.startswith("i")}
        excluded = exclusions(self._store.sources(), of_files)
        excluded |= {image: film.set_aside for image, film in films.items() if film.set_aside}
        in_order = sorted(films.items())
        return Manifest(
            key_check=self._key.check,
            images={image: film for image, film in in_order if not film.set_aside},
            set_aside={image: film for image, film in in_order if film.set_aside},
            preferred_side=self._study.params.ingest.side,
            tagged_sites=sorted(self._tagged_sites),
            excluded=dict(sorted(excluded.items())),
            withdrawn=self._withdrawn,
        )
