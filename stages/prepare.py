"""Check the settings, list the inbox and stamp the other stages."""

from corvet.errors import Note
from corvet.ingest.archives import unpacked
from corvet.ingest.inbox import scan, settled, tidy_inbox
from corvet.status.lost import lost_outputs
from corvet.study.folder import Study, make_private
from corvet.study.safekeeping import bring_back, check_pulled
from corvet.study.stamps import stamps
from corvet.study.store import open_store
from corvet.training.in_study import check_recipe
from corvet.util.files import write_atomically
from corvet.util.memory import expect_many_objects

WAITS = "is still being copied. The next run takes it in"


def run(study: Study) -> None:
    expect_many_objects()
    study.check()
    for task in study.tasks:
        check_recipe(study, study.params.prelabeller(task.kind))
        check_recipe(study, study.params.recipe(task.kind))
    check_pulled(study)
    bring_back(study)
    if study.lock_file.exists():
        write_atomically(study.spare_lock, study.lock_file.read_bytes())
    make_private(study.inbox)
    tidy_inbox(study)
    with open_store(study) as store:
        inbox, growing = settled(study, scan(study, store))
        files, problems = unpacked(study, inbox)
        problems += [Note(file.origin, WAITS) for file in growing]
        store.save_inbox(inbox, files)
        store.replace_problems("prepare", problems)
    study.stamps.mkdir(exist_ok=True)
    for name, text in stamps(study, inbox).items():
        (study.stamps / name).write_bytes(text.encode())
    for output in lost_outputs(study).values():
        output.unlink(missing_ok=True)  # which makes DVC run its stage again
