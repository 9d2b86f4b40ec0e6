"""Find a study's miscounted reads, counting each only once, and tell people of them."""

from collections import defaultdict
from itertools import batched

from corvet.domain.label import Labels
from corvet.domain.miscount import Spans
from corvet.domain.read import Read, opinions
from corvet.errors import Note
from corvet.labelling.count_check import CountCheck, checks_counts
from corvet.study.folder import Study
from corvet.study.store import open_store, original_names, replace_problems
from corvet.util.parallel import spread

# A cache, which a store may lack. A row goes with its read, so a withdrawal leaves none behind.
SCHEMA = """
CREATE TABLE IF NOT EXISTS counts (read TEXT PRIMARY KEY, fingerprint, miscount) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS forget_count AFTER DELETE ON reads
    BEGIN DELETE FROM counts WHERE read = old.id; END;
"""
FILMS_A_COMMIT = 100  # so that a run which is cut short keeps most of its counting

FIX = "Correct or confirm it in `corvet review` or the worksheet"


def miscounted_spans(study: Study, reads: list[Read]) -> Spans:
    """Of each reader's latest read of each image."""
    if not checks_counts(study):
        return {}
    check = CountCheck(study)
    latest = opinions(reads, study.protocol.only("points"), first=False)
    if not (wanted := {read.id: read for read in latest if check.applies_to(read)}):
        return {}
    with open_store(study) as store:
        store.executescript(SCHEMA)
        query = "SELECT read, miscount FROM counts WHERE fingerprint = ?"
        known = dict(store.execute(query, (check.fingerprint,)))
    if new := [read for key, read in wanted.items() if key not in known]:
        known |= _count(study, check, new)
    return {read.number: known[key] for key, read in wanted.items() if known[key] is not None}


def _count(study: Study, check: CountCheck, reads: list[Read]) -> dict[str, int | None]:
    by_image = defaultdict(list)
    for read in reads:
        by_image[read.image].append(read)

    def count(image: str) -> dict[str, int | None]:
        film = check.film(image)
        return {read.id: check.miscount(film, read) for read in by_image[image]}

    _ = check.finder  # or each thread would load its own
    counted: dict[str, int | None] = {}
    films = spread(count, list(by_image), "Counting vertebrae")
    for batch in batched(films, FILMS_A_COMMIT, strict=False):
        answers = {key: miscount for film in batch for key, miscount in film.items()}
        rows = [(key, check.fingerprint, miscount) for key, miscount in answers.items()]
        with open_store(study) as store:
            store.executemany("INSERT OR REPLACE INTO counts VALUES (?, ?, ?)", rows)
        counted |= answers
    return counted


def note_miscounts(study: Study, labels: Labels) -> None:
    """For `corvet status`, under the names that the films came by."""
    with open_store(study) as store:
        names = original_names(store) if labels.miscounted else {}
        notes = [
            Note(names.get(image, image), f"disputed: {miscount.reason}. {FIX}")
            for image, label in labels.points.items()
            for miscount in label.miscounts
        ]
        replace_problems(store, "counts", notes)
