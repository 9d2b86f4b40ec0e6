"""reports/data.json: the flow of images into each split, and who is in it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import get_args

import numpy as np

from corvet.domain.cohort import Cohort
from corvet.domain.patient import Visit
from corvet.domain.radiograph import Radiograph, Split
from corvet.util.documents import Document, Record

NAMED_BREED = 10  # patients; rarer breeds are pooled, as one could identify a dog


class Spread(Document):
    known: int
    quartiles: tuple[float, float, float]


class Group(Document):
    """One split. Traits count each patient once, at their first visit, and views count films."""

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
    visits: int | None = None
    view: dict[str, int] = {}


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


def summarise(cohort: Cohort) -> CohortSummary:
    manifest, films = cohort.manifest, cohort.radiographs.values()
    visits: dict[str, list[Visit]] = defaultdict(list)
    members: dict[str, list[Radiograph]] = defaultdict(list)
    for patient in cohort.patients.values():
        for visit in patient.visits:
            for split in {cohort.splits.of(film) for film in visit.radiographs}:
                visits[split].append(visit)
    for film in films:
        members[cohort.splits.of(film)].append(film)
    breeds = Counter(patient.visits[0].traits.breed for patient in cohort.patients.values())
    named = {name for name, count in breeds.items() if count >= NAMED_BREED} | {None}
    copies = {name for film in films for twin in film.twins for name in (film.id, twin)}
    return CohortSummary(
        synthetic=manifest.synthetic,
        excluded=_counted(manifest.excluded.values()),
        withdrawn=len(manifest.withdrawn.images),
        images=len(films),
        near_copies=len(copies & cohort.radiographs.keys()),
        blanked=sum(bool(film.blanked) for film in films),
        unsearched=sum(film.blanked is None for film in films),
        flaws=_counted(flaw for film in films for flaw in film.flaws),
        rejected=_counted(cohort.labels.rejected.values()),
        splits={
            split: _group(cohort, members[split], visits[split], named)
            for split in get_args(Split)
            if split in members
        },
    )


def _group(
    cohort: Cohort, films: list[Radiograph], visits: list[Visit], named_breeds: set[str | None]
) -> Group:
    labelled = [labels for film in films if (labels := cohort.labels.on(film.id))]
    disputed = sum(any(label.disputed for label in labels) for labels in labelled)
    rejected = sum(film.id in cohort.labels.rejected for film in films)
    first_visits = {visit.radiographs[0].patient: visit for visit in reversed(visits)}.values()
    traits = [visit.traits for visit in first_visits]
    return Group(
        images=len(films),
        patients=len(first_visits),
        visits=len(visits),
        labelled=len(labelled) - disputed,
        disputed=disputed,
        rejected=rejected,
        unread=len(films) - len(labelled) - rejected,
        linked=sum(film.patient in cohort.linked for film in films),
        echo=sum(film.id in cohort.echo.images for film in films),
        age_years=_spread(trait.age_years for trait in traits),
        weight_kg=_spread(trait.weight_kg for trait in traits),
        sex=_counted(trait.sex for trait in traits),
        breed=_counted(t.breed if t.breed in named_breeds else "other" for t in traits),
        site=_counted(visit.radiographs[0].site for visit in first_visits),
        view=_counted(film.traits.view for film in films),
    )


def _spread(values: Iterable[float | None]) -> Spread | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    low, median, high = np.percentile(known, [25, 50, 75]).round(2)
    return Spread(known=len(known), quartiles=(low, median, high))


def _counted(values: Iterable[str | None]) -> dict[str, int]:
    return dict(Counter(sorted(value or "not known" for value in values)).most_common())
