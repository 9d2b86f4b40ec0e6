"""Give each film the traits of its patient and its visit, from its tags and then the tables."""

import datetime
from collections import defaultdict
from typing import Literal

from corvet.domain.manifest import Manifest
from corvet.domain.radiograph import Radiograph
from corvet.domain.traits import AGES, Traits, age_on, plausible
from corvet.errors import Note, Problem
from corvet.ingest.directory import Directory
from corvet.ingest.evidence import DescribedRow, Evidence, described
from corvet.study.key import Key
from corvet.study.store import Store

Changing = Literal["weight_kg", "age_years"]
CHANGING: dict[Changing, str] = {"weight_kg": "weights", "age_years": "ages"}
SAME_VISIT_DAYS = 30  # A weight is not carried further than this from the day it was taken.


def rows_by_patient(
    key: Key, store: Store, manifest: Manifest
) -> tuple[dict[str, list[DescribedRow]], list[Problem]]:
    """The rows that name a patient and no film, and a problem for each that fits nobody."""
    rows: dict[str, list[DescribedRow]] = defaultdict(list)
    problems = []
    if pending := described(store.rows("patient", matched=False)):
        directory, latest = Directory(key, manifest, store), store.latest_submissions("patient")
        for pair in pending:
            row = pair.row
            if patient := directory.patient(row.site, row.reference):
                rows[patient].append(pair)
            elif latest[row.origin] == row.submission:
                reason = directory.why_none(row.site, row.reference)
                problems.append(Problem(row.origin, f"{row.reference!r}: {reason}"))
    return rows, problems


def with_traits(
    key: Key,
    films: dict[str, Radiograph],
    earlier: dict[str, Radiograph],
    evidence: Evidence,
    patient_rows: dict[str, list[DescribedRow]],
) -> tuple[dict[str, Radiograph], list[Problem]]:
    """`earlier` has the same films with the patients whose shifts their dates still carry."""
    by_patient = defaultdict(list)
    for film in films.values():
        by_patient[film.patient].append(film.id)
    updated, notes = dict(films), list[Problem]()
    for patient, images in by_patient.items():
        rows = patient_rows.get(patient, [])
        known_here = rows or any(i in evidence.tags or i in evidence.rows for i in images)
        if not known_here and all(earlier[image].patient == patient for image in images):
            continue
        traits = {}
        for image in images:
            # A film that has changed hands must not keep the other dog's weight or breed.
            changed = image in evidence.origins and earlier[image].patient != patient
            kept = Traits() if changed else key.real_traits(earlier[image])
            traits[image] = _before_visits(kept, image, evidence, rows)
        for name in CHANGING:
            notes += _give_visits(name, traits, rows)
        for image, real in traits.items():
            film_rows = evidence.rows.get(image, [])
            for _, says in film_rows:
                real = says.traits.over(real)
            for _, says in (*rows, *film_rows):
                real = Traits(age_years=age_on(real.date, says.born)).over(real)
            shifted = real.shifted(key.shift(patient)) if real.date else real
            updated[image] = films[image].model_copy(update={"traits": shifted})
    return updated, notes


def _before_visits(
    stored: Traits, image: str, evidence: Evidence, rows: list[DescribedRow]
) -> Traits:
    """A film's date, and all that does not change between visits."""
    # What the rows can give is worked out anew, so that a value which was wrong does not stay.
    anew = [name for name in CHANGING if any(getattr(says.traits, name) for _, says in rows)]
    traits = stored.model_copy(update=dict.fromkeys(anew))
    if image in evidence.tags:
        traits = traits.over(evidence.tags[image].traits)
    for _, says in rows:
        traits = Traits(sex=says.traits.sex, breed=says.traits.breed).over(traits)
    for _, says in evidence.rows.get(image, ()):
        traits = Traits(date=says.traits.date).over(traits)
    return traits


def _give_visits(name: Changing, traits: dict[str, Traits], rows: list[DescribedRow]) -> list[Note]:
    """Put each row's weight or age on the films of its own visit, in place."""
    by_day: dict[datetime.date | None, list[DescribedRow]] = defaultdict(list)
    for pair in rows:
        if getattr(pair.says.traits, name) is not None:
            same_day = by_day[pair.says.traits.date]
            if same_day and same_day[0].row.submission != pair.row.submission:
                same_day.clear()  # A later file corrects an earlier one.
            same_day.append(pair)
    if not by_day:
        return []
    values = {day: {getattr(s.traits, name) for _, s in pairs} for day, pairs in by_day.items()}
    dated = {day: min(given) for day, given in values.items() if day and len(given) == 1}
    every = set().union(*values.values())
    one_visit = len({film.date for film in traits.values()} - {None}) <= 1
    undecided = False
    for image, film in traits.items():
        value = _on_day(name, film.date, dated) if film.date and dated else None
        if value is None and not (film.date and dated):
            if len(every) > 1:
                undecided = undecided or not getattr(film, name)
            elif one_visit or getattr(film, name) is None:
                value = min(every)
        if value is not None:
            traits[image] = film.model_copy(update={name: value})
    if not (undecided or any(day and len(given) > 1 for day, given in values.items())):
        return []
    row = next(iter(by_day.values()))[0].row
    reason = (
        f"{row.reference!r}: has several {CHANGING[name]}, and it is not known which film each "
        "goes with, so they are not used. Give each row and each film a date, with one row a date"
    )
    return [Note(row.origin, reason)]


def _on_day(name: Changing, day: datetime.date, dated: dict[datetime.date, float]) -> float | None:
    nearest = min(dated, key=lambda other: (abs(other - day), other))
    days = (day - nearest).days
    if name == "age_years":
        return plausible(round(dated[nearest] + days / 365.25, 1), AGES)
    return dated[nearest] if abs(days) <= SAME_VISIT_DAYS else None
