"""What `corvet status` says about labels, under the names that their films came by."""

from collections import defaultdict
from collections.abc import Iterator

from corvet.domain.cohort import Cohort
from corvet.domain.protocol import Protocol
from corvet.domain.read import Read
from corvet.errors import Note, Problem
from corvet.labelling.consensus import led_by_prelabel
from corvet.study.store import Store

RECOUNT = "Correct or confirm it in `corvet review` or the worksheet"
NOT_BLIND = (
    "is a test film whose reads all began from a pre-label, so no model is scored on it. "
    "Have another reader read it blind"
)


def label_notes(
    store: Store, cohort: Cohort, reads: list[Read], protocol: Protocol
) -> list[Problem]:
    notes = [*_miscounts(cohort), *_not_blind(cohort, reads, protocol), *_lacking(reads, protocol)]
    names = store.original_names() if notes else {}
    return [Note(names.get(image, image), reason) for image, reason in notes]


def _miscounts(cohort: Cohort) -> Iterator[tuple[str, str]]:
    for image, label in cohort.labels.points.items():
        for miscount in label.miscounts:
            yield image, f"disputed: {miscount.reason}. {RECOUNT}"


def _not_blind(cohort: Cohort, reads: list[Read], protocol: Protocol) -> Iterator[tuple[str, str]]:
    unseen = cohort.manifest.unseen
    for read in led_by_prelabel([read for read in reads if read.image in unseen], protocol):
        if any(label.assisted for label in cohort.labels.on(read.image)):
            yield read.image, NOT_BLIND
        elif not read.rejected:
            yield (
                read.image,
                f"is a test film, so {read.reader}'s read from a pre-label is not in its label",
            )


def _lacking(reads: list[Read], protocol: Protocol) -> Iterator[tuple[str, str]]:
    drawn: dict[tuple[str, str], set[str]] = defaultdict(set)
    for read in reads:
        drawn[read.image, read.reader].update(read.regions)
    for (image, reader), regions in drawn.items():
        if regions and (missing := protocol.regions.keys() - regions):
            yield image, f"{reader} has yet to draw {min(missing)}"
