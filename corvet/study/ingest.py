"""Take the inbox's images into the study, and give each a patient and a split for good."""

from collections import defaultdict
from typing import get_args

from corvet.errors import BadFileError
from corvet.images.storage import Stored, store_image
from corvet.labels.reads import Reads
from corvet.parallel import spread
from corvet.stats.splits import lot
from corvet.study import claims, patients
from corvet.study.folder import Study
from corvet.study.inbox import InboxFile, listing
from corvet.study.ledger import Ledger
from corvet.study.manifest import UNSEEN, Entry, Manifest, Split
from corvet.study.splitting import Splits
from corvet.study.store import Problem, Store, open_store, replace_problems

# Where a patient is given several splits, the one furthest from training wins.
distance_from_training = get_args(Split).index


def ingest(study: Study) -> tuple[Manifest, list[Problem]]:
    earlier = Manifest.load(study.manifest)
    study.images.mkdir(parents=True, exist_ok=True)
    with open_store(study) as store:
        files = listing(store)
        arrivals, problems = _store_images(study, store, [f for f in files if f.is_image])
        images = list(dict.fromkeys([*earlier.images, *(one.image for one in arrivals.values())]))
        tables = [file for file in files if file.is_table]
        problems += claims.submit(study, store, "patient", tables, patients.parse_patients)
        problems += claims.settle(store, "patient", set(images))
        patient_ids, sites, key_check = patients.pseudonyms(study, store, earlier)
        entries = _entries(earlier, arrivals, patient_ids, study.params.ingest.test_share)
        for image in sites.keys() & entries.keys():
            entries[image] = entries[image].model_copy(update={"site": sites[image]})
        entries |= _rejoin(study, store, Manifest(images=entries))
        for file, stored in arrivals.items():
            if file.split not in (None, kept := entries[stored.image].split):
                note = f"given as {file.split}, but its patient is in {kept} and stays there"
                problems.append(Problem(file.origin, note, refused=False))
        replace_problems(store, "ingest", problems)
    manifest = Manifest(key_check=key_check, images=entries)
    manifest.save(study.manifest, indent=None)
    return manifest, problems


def _store_images(
    study: Study, store: Store, files: list[InboxFile]
) -> tuple[dict[InboxFile, Stored], list[Problem]]:
    present = {path.stem for path in study.images.iterdir()}
    results: dict[str, Stored | str] = {
        row[0]: Stored(*row[1:])
        for row in store.execute("SELECT * FROM decoded")
        if row[1] in present
    }

    def attempt(file: InboxFile) -> Stored | str:
        try:
            return store_image(file.unchanged_path(study), study.images)
        except BadFileError as error:
            return error.reason

    new = {key: file for file in files if (key := file.digest or file.name) not in results}
    for key, result in zip(new, spread(attempt, list(new.values()), "Ingesting"), strict=True):
        results[key] = result
        if isinstance(result, Stored):
            store.execute("INSERT OR REPLACE INTO decoded VALUES (?, ?, ?, ?, ?)", (key, *result))

    arrivals: dict[InboxFile, Stored] = {}
    refusals: dict[str, Problem] = {}
    for file in files:
        result = results[file.digest or file.name]
        if isinstance(result, Stored):
            arrivals[file] = result
            refusals.pop(file.origin, None)  # mended, and added again
        else:
            refusals[file.origin] = Problem(file.origin, result)
        row = (file.origin, file.batch, file.site, "" if isinstance(result, str) else result.image)
        store.execute("INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?)", row)
    return arrivals, list(refusals.values())


def _entries(
    earlier: Manifest,
    arrivals: dict[InboxFile, Stored],
    patient_ids: dict[str, set[str]],
    test_share: float,
) -> dict[str, Entry]:
    new = {one.image: one for one in arrivals.values() if one.image not in earlier.images}
    patient_of = patients.link([*earlier.images, *new], patient_ids)
    placed: dict[str, set[Split]] = defaultdict(set)
    given: dict[str, set[Split]] = defaultdict(set)
    for image, entry in earlier.images.items():
        placed[patient_of[image]].add(entry.split)
    for file, stored in arrivals.items():
        if file.split and stored.image in new:
            given[patient_of[stored.image]].add(file.split)

    entries = dict(earlier.images)
    for image, stored in new.items():
        patient = patient_of[image]
        entries[image] = Entry(
            width=stored.width,
            height=stored.height,
            synthetic=stored.synthetic,
            split=_choose(placed[patient], given[patient], lot("test", patient) < test_share),
            patient=patient,
        )
    for image, ids in patient_ids.items():
        if ids and image in entries:
            update = {"patient": patient_of[image], "patient_ids": tuple(sorted(ids))}
            entries[image] = entries[image].model_copy(update=update)
    return dict(sorted(entries.items()))


def _rejoin(study: Study, store: Store, manifest: Manifest) -> dict[str, Entry]:
    """Films found to be a test patient's join them, unless a model may have learnt from one."""
    strays = []
    for images in manifest.patients().values():
        splits = {manifest.images[image].split for image in images}
        if len(unseen := splits.intersection(UNSEEN)) == 1 and splits != unseen:
            strays.append((unseen.pop(), list(filter(manifest.learnable, images))))
    if not strays:
        return {}
    read = {one.image for one in Ledger(store, Reads.load(study.reads)).reads.values()}
    read |= Splits.load(study.splits).images.keys()
    return {
        image: manifest.images[image].model_copy(update={"split": split})
        for split, images in strays
        if read.isdisjoint(images)
        for image in images
    }


def _choose(placed: set[Split], given: set[Split], drawn_for_test: bool) -> Split:
    """A new image follows its patient. One given as unseen is never learnt from, even so."""
    choices = placed.intersection(UNSEEN) or given.intersection(UNSEEN) or placed or given
    if choices:
        return max(choices, key=distance_from_training)
    return "test" if drawn_for_test else "train"
