"""Find a study's miscounted reads, counting each only once."""

from collections import defaultdict
from itertools import batched

from corvet.domain.miscount import Spans
from corvet.domain.read import Read, opinions
from corvet.labelling.count_check import CountCheck, checks_counts
from corvet.study.folder import Study
from corvet.study.store import Store
from corvet.util.parallel import spread

FILMS_A_COMMIT = 100  # so that a run which is cut short keeps most of its counting


def miscounted_spans(study: Study, store: Store, reads: list[Read]) -> Spans:
    """Check each reader's latest read of each film."""
    if not checks_counts(study):
        return {}
    check = CountCheck(study)
    latest = opinions(reads, study.protocol.only("points"), first=False)
    if not (wanted := {read.id: read for read in latest if check.applies_to(read)}):
        return {}
    known = store.miscounts(check.fingerprint)
    if new := [read for key, read in wanted.items() if key not in known]:
        known |= _count(store, check, new)
    spans = {read.number: known[key] for key, read in wanted.items()}
    return {number: span for number, span in spans.items() if span is not None}


def _count(store: Store, check: CountCheck, reads: list[Read]) -> dict[str, int | None]:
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
        store.save_miscounts(check.fingerprint, answers)
        if len(batch) == FILMS_A_COMMIT:
            store.keep_progress()
        counted |= answers
    return counted
