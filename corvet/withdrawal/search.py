"""Find everything in a study that is one patient's."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import get_args

from corvet.domain.manifest import Manifest, Withdrawn, WithdrawnDog, split_groups
from corvet.domain.names import is_id, plain_name
from corvet.domain.radiograph import Radiograph
from corvet.domain.traits import Tags
from corvet.errors import CorvetError
from corvet.ingest.directory import SET_ASIDE, Directory
from corvet.ingest.evidence import described, site_of
from corvet.ingest.films import set_aside_files
from corvet.ingest.matching import Matcher, NoMatchError, SetAsideMatchError
from corvet.io.image_names import spellings, tidy_path
from corvet.study.folder import Study
from corvet.study.inbox_file import InboxFile
from corvet.study.key import Key
from corvet.study.safekeeping import check_pulled
from corvet.study.store import Store, open_store
from corvet.study.store_schema import Row, RowKind, Source


@dataclass
class Removal:
    gone: Withdrawn
    names: list[str]  # of their films, stored or set aside, as the user knows them
    marks: set[str]  # of their files that were set aside
    rows: list[Row]  # that are theirs, and name no stored film
    files: list[InboxFile]  # to delete: theirs alone, or Corvet's copy of a table that it has read
    mixed: list[str]  # inbox files with others in them too, which the user must edit
    maybe: list[str]  # films that may be theirs, and are kept


def find_patient(study: Study, reference: str, site: str) -> Removal:
    """`reference` is a patient's id or pseudonym, or the id or file of one of their films."""
    check_pulled(study)
    manifest = Manifest.load(study.manifest)
    with open_store(study) as store:
        return Search(Key(study, manifest), manifest, store).removal(reference, site)


class Search:
    def __init__(self, key: Key, manifest: Manifest, store: Store) -> None:
        self._key, self._store, self._films = key, store, manifest.stored
        self._directory = Directory(key, manifest, store)
        self._sources, self._set_aside = store.sources(), set_aside_files(store)
        self._namesakes = defaultdict(list)  # by the pseudonym of an id, with its site and without
        for film in self._films.values():
            for pseudonym in {*film.patient_ids, *film.shared_ids.values(), film.particulars.id}:
                self._namesakes[pseudonym].append(film)

    def removal(self, reference: str, site: str) -> Removal:
        patient = self._patient(reference, site)
        films = {image: film for image, film in self._films.items() if film.patient == patient}
        unstored = [(s, tags) for s, tags in self._set_aside if self._owners(s, tags) == {patient}]
        marks = {source.mark for source, _ in unstored}
        rows = self._pending_rows(patient, marks)
        files, mixed = self._files(films, marks, rows)
        theirs = [s.origin for s in self._sources if s.image in films or s.mark in marks]
        return Removal(
            gone=self._record(films, [] if films else unstored),
            names=list(dict.fromkeys(theirs)) or list(films),
            marks=marks,
            rows=rows,
            files=files,
            mixed=mixed,
            maybe=self._maybe(patient, marks),
        )

    def _patient(self, reference: str, site: str) -> str:
        films = self._films.values()
        owners = {name: film.patient for film in films for name in (film.id, *film.patient_ids)}
        if reference in owners:
            return owners[reference]
        fits = self._directory.find(site, plain_name(reference), any_site=True)
        # A name has its suffix or folder, so that patient 12 is never taken for 12.png.
        if not {".", "/"}.isdisjoint(reference) or not fits:
            wanted = {tidy_path(reference), tidy_path(Path(reference).absolute().as_posix())}
            tags = dict(self._set_aside)
            for source in self._sources:
                if site in ("", source.site) and wanted & _full_names(source.origin):
                    if source.image in owners:
                        fits = fits | {owners[source.image]}
                    elif source in tags:
                        fits = fits | self._owners(source, tags[source])
        is_here = any(fit in owners or fit.startswith(SET_ASIDE) for fit in fits)
        if len(fits) != 1 or not is_here:
            raise CorvetError(
                f"{reference!r} fits {len(fits) if len(fits) > 1 else 'no'} patients, so nothing "
                "was removed. Give --site, or the file name or id of one of their images from "
                "`corvet status --images`."
            )
        return min(fits)

    def _owners(self, source: Source, tags: Tags) -> set[str]:
        """Whose a file that was set aside may be. It is surely someone's if there is only one."""
        if not is_id(name := plain_name(source.patient)):
            return {SET_ASIDE + source.mark}
        site, seen = (
            site_of(self._key, source.site, source.institution),
            self._key.particulars(tags),
        )
        pseudonym = self._key.patient(site, name)
        fits = [film for film in self._namesakes[pseudonym] if not seen.differs(film.particulars)]
        if source.cause == "species":  # A dog that is in the study is not this animal.
            fits = [film for film in fits if film.set_aside]
        owners = {film.patient for film in fits}
        if not any((film.site or "") == site or seen.agrees(film.particulars) for film in fits):
            owners.add(SET_ASIDE + pseudonym)
        return owners

    def _record(
        self, films: dict[str, Radiograph], unstored: list[tuple[Source, Tags]]
    ) -> Withdrawn:
        dogs = [
            WithdrawnDog(id=film.shared_ids.get(p, p), patient=p, particulars=film.particulars)
            for film in films.values()
            for p in film.patient_ids
        ]
        for source, tags in unstored:
            if is_id(name := plain_name(source.patient)):
                shared = self._key.patient(
                    site_of(self._key, source.site, source.institution), name
                )
                own = self._key.patient(shared, source.mark) if self._namesakes[shared] else shared
                seen = self._key.particulars(tags)
                if not self._namesakes[shared] or seen.name or seen.born:
                    dogs.append(WithdrawnDog(id=shared, patient=own, particulars=seen))
        return Withdrawn(
            images={image: film.perceptual_hash for image, film in films.items()},
            patients=sorted({dog.patient for dog in dogs}),
            requests=[*films, *(source.mark for source, _ in unstored)],
            dogs=dogs,
        )

    def _pending_rows(self, patient: str, marks: set[str]) -> list[Row]:
        store, matcher = self._store, Matcher(self._sources, ())

        def is_theirs(site: str, name: str) -> bool:
            return self._directory.find(site, name) == {patient}

        def names_their_file(row: Row) -> bool:
            try:
                matcher.find(row)
            except NoMatchError as error:
                return isinstance(error, SetAsideMatchError) and error.mark in marks
            return False

        by_patient = (*store.rows("patient", matched=False), *store.rows("exam", matched=False))
        by_file = (*store.rows("read", matched=False), *store.rows("echo", matched=False))
        return [
            *(row for row in by_patient if is_theirs(row.site, row.reference)),
            *filter(names_their_file, by_file),
            *(
                row
                for row, says in described(store.rows("film", matched=False))
                if names_their_file(row) or (says.patient and is_theirs(row.site, says.patient))
            ),
        ]

    def _files(
        self, images: dict[str, Radiograph], marks: set[str], rows: list[Row]
    ) -> tuple[list[InboxFile], list[str]]:
        numbers = {row.number for row in rows}
        mentions = [(s.origin, s.image in images or s.mark in marks) for s in self._sources]
        for kind, matched in product(get_args(RowKind), (True, False)):
            for row in self._store.rows(kind, matched=matched):
                mentions.append((row.origin, row.number in numbers or row.image in images))
        theirs = {origin for origin, is_theirs in mentions if is_theirs}
        faulty = self._store.faulty_origins()  # A row that was refused may be anybody's.
        shared = faulty | {origin for origin, is_theirs in mentions if not is_theirs}
        inbox, files, mixed = self._store.inbox(), [], set()
        for file in (file for file in inbox if file.origin in theirs):
            is_spare = file.batch and not (file.is_image or file.origin in faulty)
            if file.origin not in shared or (is_spare and not file.is_unpacked):
                files.append(file)
            else:
                mixed.add(file.inbox_name)
        going = set(files)
        zips_of_others = {f.inbox_name for f in inbox if f.is_unpacked and f not in going}
        mixed |= zips_of_others & {file.inbox_name for file in files}
        return files, sorted(mixed)

    def _maybe(self, patient: str, marks: set[str]) -> list[str]:
        names, maybe = self._store.original_names(), []
        for group in split_groups(self._films).values():
            if any(film.patient == patient for film in group):
                maybe += [
                    f"{names.get(f.id, f.id)} ({f.id})" for f in group if f.patient != patient
                ]
        for source, tags in self._set_aside:
            if source.mark not in marks and patient in self._owners(source, tags):
                maybe.append(source.origin)
        return maybe


def _full_names(origin: str) -> set[str]:
    path = tidy_path(origin)
    return {name for name in spellings(path) if path.endswith(name)}
