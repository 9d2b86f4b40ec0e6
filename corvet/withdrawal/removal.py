"""Withdraw a patient for good."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from corvet.domain.manifest import Manifest, Withdrawn
from corvet.domain.names import is_id, plain_name
from corvet.errors import CorvetError
from corvet.ingest.inbox import listing
from corvet.io.image_names import spellings, tidy_path
from corvet.study.erasure import forget
from corvet.study.folder import Study
from corvet.study.freshness import check_pulled, last_lock_file
from corvet.study.inbox_file import InboxFile
from corvet.study.key import Key
from corvet.study.store import Store, open_store
from corvet.withdrawal.records import strike_from_records

CLAIMS = "FROM claims JOIN submissions ON submission = submissions.number"


@dataclass
class Removal:
    gone: Withdrawn
    files: list[InboxFile] = field(default_factory=list)  # that are of this patient alone
    mixed: list[str] = field(default_factory=list)  # inbox files with others in them too
    rows: list[int] = field(default_factory=list)  # claims that name the patient and no image


def plan(study: Study, reference: str, site: str) -> Removal:
    """`reference` is a patient's id or pseudonym, or one of their images' id or file."""
    check_pulled(study)
    manifest = Manifest.load(study.manifest)
    key, origins = Key(study, manifest), dict[bool, set[str]]({True: set(), False: set()})
    with open_store(study) as store:
        images = manifest.patients()[_patient(manifest, key, store, reference, site)]
        ids = {name for image in images for name in manifest.images[image].patient_ids}
        imprints = {image: manifest.images[image].imprint for image in images}
        removal = Removal(Withdrawn(images=imprints, patients=sorted(ids), requests=images))
        removal.rows = _rows_naming(store, key, manifest, ids)
        for origin, is_theirs in _mentions(store, removal):
            origins[is_theirs].add(origin)
        files = [file for file in listing(store) if file.origin in origins[True]]
    removal.files = [file for file in files if file.origin not in origins[False]]
    mixed = (file.inbox_name for file in files if file.origin in origins[False] or file.place)
    removal.mixed = sorted(set(mixed))
    return removal


def _rows_naming(store: Store, key: Key, manifest: Manifest, ids: set[str]) -> list[int]:
    known = {name for entry in manifest.images.values() for name in entry.patient_ids}
    query = f"SELECT claims.number, reference, site {CLAIMS} WHERE kind IN ('patient', 'exam')"
    sites = manifest.sites()
    return [
        number
        for number, name, place in store.execute(query)
        if ids.issuperset(key.patients(place, name, sites=sites, known=known))
    ]


def _mentions(store: Store, removal: Removal) -> Iterator[tuple[str, bool]]:
    """Each time that a file speaks of someone, and whether that is the patient."""
    images, rows = removal.gone.images, set(removal.rows)
    sources = store.execute(
        "SELECT origin, image, site, patient, institution FROM sources"
    ).fetchall()
    own = {(place, name, tag) for _, image, place, name, tag in sources if image in images}
    for origin, image, place, name, tag in sources:  # a film that was set aside has only its tags
        yield (
            origin,
            image in images
            or (not image and is_id(plain_name(name)) and (place, name, tag) in own),
        )
    for number, origin, image in store.execute(f"SELECT claims.number, origin, image {CLAIMS}"):
        yield origin, number in rows or image in images
    # A row that was refused may be anybody's.
    yield from (
        (o, False) for (o,) in store.execute("SELECT origin FROM submissions WHERE NOT clean")
    )


def _patient(manifest: Manifest, key: Key, store: Store, reference: str, site: str) -> str:
    owners = {
        name: entry.patient
        for image, entry in manifest.images.items()
        for name in (image, *entry.patient_ids)
    }
    names = [reference]
    if reference not in owners:
        sites = dict.fromkeys(manifest.sites(), True)
        names = key.patients(site, plain_name(reference), sites=sites, known=owners)
        wanted = {tidy_path(reference), tidy_path(Path(reference).absolute().as_posix())}
        sources = store.execute("SELECT origin, image FROM sources WHERE ? IN ('', site)", (site,))
        # With its suffix or folder, so that patient 12 is never taken for 12.png.
        if not {".", "/"}.isdisjoint(reference) or owners.keys().isdisjoint(names):
            names += [image for origin, image in sources if wanted & _full_names(origin)]
    fits = {owners[name] for name in names if name in owners}
    if len(fits) != 1:
        raise CorvetError(
            f"{reference!r} fits {len(fits) or 'no'} patients, so nothing was removed. "
            "Give --site, or the id of one of their images from `corvet status --images`."
        )
    return fits.pop()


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
        forget(study, store, images)
        store.executemany("DELETE FROM claims WHERE number = ?", [(n,) for n in removal.rows])
        store.execute("DELETE FROM submissions WHERE number NOT IN (SELECT submission FROM claims)")
        store.execute("DELETE FROM problems")
        for file in removal.files:
            store.execute("DELETE FROM sources WHERE origin = ?", (file.origin,))
            store.execute("DELETE FROM decoded WHERE digest = ?", (file.content,))
        for table in ("listing", "hashes"):
            names = [(file.name,) for file in removal.files]
            store.executemany(f"DELETE FROM {table} WHERE name = ?", names)
    with open_store(study) as store:
        store.execute("VACUUM")
        store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    strike_from_records(study, images)
    manifest.without(images).model_copy(update={"withdrawn": gone}).save(
        study.manifest, indent=None
    )
