"""Withdraw a patient for good."""

import shutil
from pathlib import Path

from corvet.domain.manifest import Manifest, Withdrawn
from corvet.ingest.films import file_mark
from corvet.ingest.inbox import RECEIPT, Receipt, tidy_inbox
from corvet.study.erasure import erase_films
from corvet.study.failure import clear_failure
from corvet.study.folder import Study
from corvet.study.safekeeping import keeping
from corvet.study.store import open_store
from corvet.util.files import walk
from corvet.withdrawal.records import remove_from_records
from corvet.withdrawal.search import Removal


def withdraw(study: Study, removal: Removal) -> None:
    """The record of it is written first, so the next run finishes one that is cut short."""
    manifest, images = Manifest.load(study.manifest), removal.gone.images
    gone = manifest.withdrawn | Withdrawn.load(study.withdrawn) | removal.gone
    gone.save(study.withdrawn)
    tidy_inbox(study, wait=True)
    _delete_files(study, removal)
    clear_failure(study)  # Its message may name one of their files.
    with open_store(study) as store:
        erase_films(study, store, images)
        contents = [
            digest for digest in store.outcomes_with_cause() if file_mark(digest) in removal.marks
        ]
        store.forget_files(removal.files, removal.rows, marks=removal.marks, contents=contents)
        store.compact()
    excluded = {
        mark: why
        for mark, why in manifest.excluded.items()
        if mark not in {*removal.marks, *images}
    }
    remaining = manifest.without(images).model_copy(
        update={"withdrawn": gone, "excluded": excluded}
    )
    with keeping(study, study.manifest, study.reads, study.echo, study.splits):
        remove_from_records(study, images)
        remaining.save(study.manifest, indent=None)


def _delete_files(study: Study, removal: Removal) -> None:
    for file in removal.files:
        file.path(study).unlink(missing_ok=True)
        if not file.is_unpacked:
            _remove_empty_folders(study.inbox / file.name, study.inbox)
        elif file.inbox_name not in removal.mixed:  # The whole zip is theirs.
            (study.inbox / file.inbox_name).unlink(missing_ok=True)
            shutil.rmtree(study.root.joinpath(*file.place.split("/")[:3]), ignore_errors=True)
            _remove_empty_folders(study.inbox / file.inbox_name, study.inbox)
    for batch in {file.batch for file in removal.files if file.batch}:
        _trim_receipt(study.inbox / batch)


def _remove_empty_folders(path: Path, inbox: Path) -> None:
    """A folder is often named after its patient."""
    for folder in path.parents:
        if folder == inbox or not folder.is_dir() or any(folder.iterdir()):
            return
        folder.rmdir()


def _trim_receipt(batch: Path) -> None:
    """Forget where the folders that are gone came from, since those paths may name the patient."""
    if batch.is_dir() and not any(walk(batch)):
        shutil.rmtree(batch)
    if not (batch / RECEIPT).exists():
        return
    receipt = Receipt.load(batch / RECEIPT)
    parents = [path if (batch / str(n)).exists() else "" for n, path in enumerate(receipt.parents)]
    splits = {name: split for name, split in receipt.splits.items() if (batch / name).exists()}
    receipt.model_copy(update={"parents": parents, "splits": splits}).save(batch / RECEIPT)
