"""Take the inbox's images into the study, and give each a patient and a split for good."""

from collections import defaultdict
from typing import get_args

from corvet.domain.manifest import UNSEEN, Entry, Manifest, Split, Withdrawn
from corvet.domain.near_copies import twins
from corvet.domain.splits import Splits
from corvet.errors import Note, Problem
from corvet.ingest import pending_rows as claims
from corvet.ingest.films import Outcome, Refusal, exclusions, record_sources, take_in
from corvet.ingest.inbox import listing
from corvet.ingest.patient_tables import parse_films, parse_patients
from corvet.ingest.patients import Roster
from corvet.io.images.quality import FLAWS
from corvet.io.images.storage import Stored
from corvet.stats.draws import hash_draw
from corvet.study.erasure import forget
from corvet.study.folder import Study
from corvet.study.inbox_file import InboxFile
from corvet.study.key import Key
from corvet.study.read_log import Ledger
from corvet.study.store import Store, open_store, replace_problems

MOST_TWINS = 4  # of an image, which is enough to link a crowd
WITHDRAWN = Refusal(cause="withdrawn", reason="its patient was withdrawn. Delete the file")
STILL_HERE = "is now known to be a withdrawn patient's. Use `corvet withdraw` on this id"
# Where a patient is given several splits, the one furthest from training wins.
distance_from_training = get_args(Split).index


def ingest(study: Study) -> tuple[Manifest, list[Problem]]:
    earlier = Manifest.load(study.manifest)
    key, gone = Key(study, earlier), earlier.withdrawn | Withdrawn.load(study.withdrawn)
    earlier = earlier.without(gone.images)
    study.images.mkdir(parents=True, exist_ok=True)
    with open_store(study) as store:
        files = listing(store)
        outcomes = take_in(study, store, key, [file for file in files if file.is_image])
        record_sources(store, outcomes)
        stored = {file: one for file, one in outcomes.items() if isinstance(one, Stored)}
        new = {one.image: one for one in stored.values() if one.image not in earlier.images}
        entries = earlier.images | _new_entries(new, earlier, gone)
        problems = _take_tables(study, store, [file for file in files if file.is_table], entries)
        roster = Roster(
            store, key, earlier.model_copy(update={"images": entries, "withdrawn": gone})
        )
        tagged = {one.image: one.tags.traits for one in reversed(stored.values()) if one.tags}
        entries = roster.placed(tagged, trust_ids="patient" not in study.params.ingest.ignore_tags)
        covered = {image for image, entry in entries.items() if gone.covers(image, entry)}
        # One that is already here may have reads, and the link may be a slip, so a person decides.
        problems += [Problem(image, STILL_HERE) for image in sorted(covered - new.keys())]
        if unwanted := covered & new.keys():
            gone |= Withdrawn(images={image: entries[image].imprint for image in unwanted})
            gone.save(study.withdrawn)
        outcomes |= {file: WITHDRAWN for file, one in stored.items() if one.image in unwanted}
        forget(study, store, gone.images)
        kept = {image: entry for image, entry in entries.items() if image not in unwanted}
        entries = _with_splits(study, kept, earlier, stored)
        entries |= _rejoin(study, store, Manifest(images=entries, withdrawn=gone))
        problems += [*roster.problems, *_remarks(outcomes, entries)]
        unsearched = Manifest(images=entries).unsearched
        if unsearched and study.params.ingest.blank_text:
            note = f"{unsearched} images came while blank_text was off, and keep any burnt-in text"
            problems.append(Note(study.params_file.name, note))
        replace_problems(store, "ingest", problems)
        manifest = Manifest(
            key_check=key.check,
            images=dict(sorted(entries.items())),
            tagged_sites=sorted(roster.tagged_sites),
            excluded=exclusions(store, earlier.excluded),
            withdrawn=gone,
        )
    manifest.save(study.manifest, indent=None)
    return manifest, problems


def _new_entries(new: dict[str, Stored], earlier: Manifest, gone: Withdrawn) -> dict[str, Entry]:
    known = {image: entry.imprint for image, entry in earlier.images.items()} | gone.images
    found = twins({image: one.imprint for image, one in new.items()}, known)
    return {
        image: Entry(
            **one.model_dump(exclude={"image", "tags"}),
            split="train",
            patient=image,
            twins=tuple(sorted(found.get(image, ()))[:MOST_TWINS]),
        )
        for image, one in new.items()
    }


def _take_tables(
    study: Study, store: Store, tables: list[InboxFile], entries: dict[str, Entry]
) -> list[Problem]:
    problems = claims.submit(study, store, "film", tables, parse_films)
    problems += claims.submit(study, store, "patient", tables, parse_patients)
    return problems + claims.settle(store, "film", entries)


def _with_splits(
    study: Study, entries: dict[str, Entry], earlier: Manifest, stored: dict[InboxFile, Stored]
) -> dict[str, Entry]:
    placed: dict[str, set[Split]] = defaultdict(set)
    given: dict[str, set[Split]] = defaultdict(set)
    for image, entry in earlier.images.items():
        placed[entries[image].patient].add(entry.split)
    new = {image: entry for image, entry in entries.items() if image not in earlier.images}
    for file, one in stored.items():
        if file.split and one.image in new:
            given[new[one.image].patient].add(file.split)
    for image, entry in new.items():
        drawn = hash_draw("test", entry.patient) < study.params.ingest.test_share
        split = _choose(placed[entry.patient], given[entry.patient], drawn)
        new[image] = entry.model_copy(update={"split": split})
    return entries | new


def _remarks(outcomes: dict[InboxFile, Outcome], entries: dict[str, Entry]) -> list[Problem]:
    """Of each file's last version."""
    found = []
    for origin, (file, one) in {f.origin: (f, one) for f, one in outcomes.items()}.items():
        if isinstance(one, Refusal):
            advice = f". If the tag is wrong, add {one.cause} to ingest.ignore_tags"
            found.append(Problem(origin, one.reason + advice * bool(one.under)))
            continue
        if file.split not in (None, kept := entries[one.image].split):
            note = f"given as {file.split}, but its patient is in {kept} and stays there"
            found.append(Note(origin, note))
        if one.flaws:
            note = f"kept, though it is {' and '.join(FLAWS[flaw] for flaw in one.flaws)}"
            found.append(Note(origin, note))
    return found


def _rejoin(study: Study, store: Store, manifest: Manifest) -> dict[str, Entry]:
    """Films found to be a test patient's join them, unless a model may have learnt from one."""
    strays = []
    for images in manifest.patients().values():
        splits = {manifest.images[image].split for image in images}
        if len(unseen := splits.intersection(UNSEEN)) == 1 and splits != unseen:
            strays.append((unseen.pop(), list(filter(manifest.learnable, images))))
    if not strays:
        return {}
    read = {one.image for one in Ledger(study, store, manifest.withdrawn).reads.values()}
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
