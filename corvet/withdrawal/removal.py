"""Withdraw a patient for good."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import get_args

from corvet.domain.manifest import Manifest, Withdrawn, WithdrawnDog, split_groups
from corvet.domain.names import is_id, plain_name
from corvet.errors import CorvetError
from corvet.ingest.directory import Directory
from corvet.ingest.evidence import site_of
from corvet.ingest.films import set_aside_files
from corvet.io.image_names import spellings, tidy_path
from corvet.study.erasure import erase_films
from corvet.study.folder import Study
from corvet.study.freshness import check_pulled, last_lock_file
from corvet.study.inbox_file import InboxFile
from corvet.study.key import Key
from corvet.study.store import Store, open_store
from corvet.study.store_schema import Row, RowKind
from corvet.withdrawal.records import remove_from_records


@dataclass
class Removal:
    gone: Withdrawn
    files: list[InboxFile]  # that are of this patient alone
    mixed: list[str]  # inbox files with others in them too
    rows: list[Row]  # that name the patient and no image
    maybe: list[str]  # films that may be theirs, and are kept


def plan(study: Study, reference: str, site: str) -> Removal:
    """`reference` is a patient's id or pseudonym, or the id or file of one of their films."""
    check_pulled(study)
    manifest = Manifest.load(study.manifest)
    key, stored = Key(study, manifest), manifest.stored
    with open_store(study) as store:
        directory = Directory(key, manifest, store)
        patient = _patient(manifest, directory, store, reference, site)
        films = {image: film for image, film in stored.items() if film.patient == patient}
        rows = [
            row
            for row in (*store.rows("patient", matched=False), *store.rows("exam", matched=False))
            if directory.patient(row.site, row.reference) == patient
        ]
        names = store.original_names()
        theirs, others = _origins(store, films, rows)
        aside = _set_aside(key, store, manifest, patient)
        theirs |= {origin for origin, is_theirs in aside.items() if is_theirs}
        files = [file for file in store.inbox() if file.origin in theirs]
    group = next(g for g in split_groups(stored).values() if any(f.id in films for f in g))
    return Removal(
        gone=Withdrawn(
            images={image: film.perceptual_hash for image, film in films.items()},
            patients=sorted({name for film in films.values() for name in film.patient_ids}),
            requests=list(films),
            dogs=[
                WithdrawnDog(id=film.shared_ids.get(p, p), patient=p, particulars=film.particulars)
                for film in films.values()
                for p in film.patient_ids
            ],
        ),
        files=[file for file in files if file.origin not in others],
        mixed=sorted({file.inbox_name for file in files if file.origin in others or file.place}),
        rows=rows,
        maybe=[
            *(
                f"{names.get(film.id, film.id)} ({film.id})"
                for film in group
                if film.id not in films
            ),
            *(origin for origin, is_theirs in aside.items() if not is_theirs),
        ],
    )


def _origins(store: Store, images: Container[str], rows: list[Row]) -> tuple[set[str], set[str]]:
    """The files that speak of the patient, and those that speak of anyone else."""
    numbers = {row.number for row in rows}
    mentions = [(s.origin, s.image in images) for s in store.sources() if s.image]
    for kind, matched in product(get_args(RowKind), (True, False)):
        for row in store.rows(kind, matched=matched):
            mentions.append((row.origin, row.number in numbers or row.image in images))
    theirs = {origin for origin, is_theirs in mentions if is_theirs}
    others = {origin for origin, is_theirs in mentions if not is_theirs}
    return theirs, others | store.faulty_origins()  # A row that was refused may be anybody's.


def _set_aside(key: Key, store: Store, manifest: Manifest, patient: str) -> dict[str, bool]:
    """The unstored files that have the patient's id, and whether each is surely theirs."""
    namesakes = defaultdict(list)  # by the pseudonym of an id, with its site and without
    for film in manifest.stored.values():
        for pseudonym in {*film.patient_ids, *film.shared_ids.values(), film.particulars.id}:
            namesakes[pseudonym].append(film)
    verdicts = {}
    for source, tags in set_aside_files(store):
        if not is_id(name := plain_name(source.patient)):
            continue
        site, seen = site_of(key, source.site, source.institution), key.particulars(tags)
        fits = [f for f in namesakes[key.patient(site, name)] if not seen.differs(f.particulars)]
        if theirs := [film for film in fits if film.patient == patient]:
            same_site = any((film.site or "") == site for film in theirs)
            agrees = any(seen.agrees(film.particulars) for film in theirs)
            is_alone = len(theirs) == len(fits) and source.cause != "species"
            verdicts[source.origin] = is_alone and (same_site or agrees)
    return verdicts


def _patient(
    manifest: Manifest, directory: Directory, store: Store, reference: str, site: str
) -> str:
    films = manifest.stored.values()
    owners = {name: film.patient for film in films for name in (film.id, *film.patient_ids)}
    if reference in owners:
        return owners[reference]
    fits = directory.find(site, plain_name(reference), any_site=True)
    # A name has its suffix or folder, so that patient 12 is never taken for 12.png.
    if not {".", "/"}.isdisjoint(reference) or not fits:
        wanted = {tidy_path(reference), tidy_path(Path(reference).absolute().as_posix())}
        for source in store.sources():
            is_named = site in ("", source.site) and wanted & _full_names(source.origin)
            if is_named and source.image in owners:
                fits = fits | {owners[source.image]}
    if len(fits) != 1 or fits.isdisjoint(owners):
        raise CorvetError(
            f"{reference!r} fits {len(fits) if len(fits) > 1 else 'no'} patients, so nothing was "
            "removed. Give --site, or the id of one of their images from `corvet status --images`."
        )
    return min(fits)


def _full_names(origin: str) -> set[str]:
    path = tidy_path(origin)
    return {name for name in spellings(path) if path.endswith(name)}


def withdraw(study: Study, removal: Removal) -> None:
    """It can be cut short at any point: the manifest changes last, so it can be asked again."""
    check_pulled(study).save(last_lock_file(study))
    manifest, images = Manifest.load(study.manifest), removal.gone.images
    gone = manifest.withdrawn | Withdrawn.load(study.withdrawn) | removal.gone
    gone.save(study.withdrawn)
    for file in removal.files:
        file.path(study).unlink(missing_ok=True)
    with open_store(study) as store:
        erase_films(study, store, images)
        store.forget_files(removal.files, removal.rows)
        store.compact()
    remove_from_records(study, images)
    remaining = manifest.without(images).model_copy(update={"withdrawn": gone})
    remaining.save(study.manifest, indent=None)
