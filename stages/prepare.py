"""Check the settings, list the inbox and stamp the other stages."""

from corvet.registry.records import is_lost
from corvet.study.failure import clear_failure
from corvet.study.folder import Study, make_private
from corvet.study.freshness import check_pulled, last_lock_file
from corvet.study.inbox import save_listing, scan
from corvet.study.learning import check_recipe
from corvet.study.stamps import stamps
from corvet.study.store import open_store


def run(study: Study) -> None:
    clear_failure(study)
    study.check()
    for kind in study.protocol.kinds:
        check_recipe(study, study.params.prelabeller(kind))
        check_recipe(study, study.params.recipe(kind))
    check_pulled(study).save(last_lock_file(study))
    make_private(study.inbox)
    with open_store(study) as store:
        inbox = scan(study, store)
        save_listing(store, inbox)
    study.stamps.mkdir(exist_ok=True)
    for name, text in stamps(study, inbox).items():
        (study.stamps / name).write_bytes(text.encode())
    # A clone lacks what these stages keep outside DVC. A missing output makes DVC run them again.
    if is_lost(study):
        study.registration.unlink()
    if not study.worksheets.exists():
        (study.reports / "prelabel.json").unlink(missing_ok=True)
