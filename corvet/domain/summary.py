"""reports/data.json: the flow of images into each split, and who is in it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import get_args

import numpy as np

from corvet.domain.echo import Findings
from corvet.domain.label import Labels
from corvet.domain.manifest import Entry, Manifest, Split
from corvet.domain.splits import Splits, linked_patients
from corvet.util.documents import Document, Record

NAMED_BREED = 10  # patients; rarer breeds are pooled, as one could identify a dog


class Spread(Document):
    known: int
    quartiles: tuple[float, float, float]


class Group(Document):
    """Traits count each patient once, by their first film."""

    images: int
    patients: int
    labelled: int
    disputed: int
    rejected: int
    unread: int
    linked: int
    echo: int
    age_years: Spread | None
    weight_kg: Spread | None
    sex: dict[str, int]
    breed: dict[str, int]
    site: dict[str, int]


class CohortSummary(Record):
    synthetic: bool = False
    excluded: dict[str, int] = {}  # files, by cause
    withdrawn: int = 0
    images: int = 0
    near_copies: int = 0
    blanked: int = 0
    unsearched: int = 0
    flaws: dict[str, int] = {}
    rejected: dict[str, int] = {}
    splits: dict[str, Group] = {}


def census(manifest: Manifest, splits: Splits, labels: Labels, echo: Findings) -> CohortSummary:
    entries, members = manifest.images, defaultdict[str, dict[str, Entry]](dict)
    for image, entry in entries.items():
        members[splits.of(image, manifest)][image] = entry
    linked = linked_patients(splits, manifest)
    breeds = Counter(one.traits.breed for one in _first_films(entries.values()))
    named = {name for name, count in breeds.items() if count >= NAMED_BREED} | {None}
    copies = {
        name for image, one in entries.items() for twin in one.twins for name in (image, twin)
    }
    return CohortSummary(
        synthetic=manifest.synthetic,
        excluded=_counted(manifest.excluded.values()),
        withdrawn=len(manifest.withdrawn.images),
        images=len(entries),
        near_copies=len(copies & entries.keys()),
        blanked=sum(bool(entry.blanked) for entry in entries.values()),
        unsearched=manifest.unsearched,
        flaws=_counted(flaw for entry in entries.values() for flaw in entry.flaws),
        rejected=_counted(labels.rejected.values()),
        splits={
            split: _group(members[split], labels, echo, linked, named)
            for split in get_args(Split)
            if split in members
        },
    )


def _group(
    entries: dict[str, Entry],
    labels: Labels,
    echo: Findings,
    linked: set[str],
    named: set[str | None],
) -> Group:
    read = [own for image in entries if (own := labels.on(image))]
    disputed, rejected = sum(any(one.disputed for one in own) for own in read), labels.rejected
    firsts = _first_films(entries.values())
    traits, struck = [entry.traits for entry in firsts], len(rejected.keys() & entries.keys())
    return Group(
        images=len(entries),
        patients=len(firsts),
        labelled=len(read) - disputed,
        disputed=disputed,
        rejected=struck,
        unread=len(entries) - len(read) - struck,
        linked=sum(entry.patient in linked for entry in entries.values()),
        echo=len(echo.images.keys() & entries.keys()),
        age_years=_spread(one.age_years for one in traits),
        weight_kg=_spread(one.weight_kg for one in traits),
        sex=_counted(one.sex for one in traits),
        breed=_counted(one.breed if one.breed in named else "other" for one in traits),
        site=_counted(entry.site for entry in firsts),
    )


def _first_films(entries: Iterable[Entry]) -> list[Entry]:
    latest_first = sorted(entries, key=lambda entry: str(entry.traits.date), reverse=True)
    return list({entry.patient: entry for entry in latest_first}.values())


def _spread(values: Iterable[float | None]) -> Spread | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    low, median, high = np.percentile(known, [25, 50, 75]).round(2)
    return Spread(known=len(known), quartiles=(low, median, high))


def _counted(values: Iterable[str | None]) -> dict[str, int]:
    return dict(Counter(sorted(value or "not known" for value in values)).most_common())
