"""Tie each echocardiography to a visit, and so to the film that stands for that visit."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from corvet.domain.cohort import Cohort
from corvet.domain.echo import Finding, Findings
from corvet.domain.patient import Visit
from corvet.domain.radiograph import Radiograph
from corvet.errors import Note, Problem
from corvet.ingest.directory import Directory
from corvet.ingest.echo_tables import EchoRow, parse_echo
from corvet.ingest.pending_rows import OUTDATED, match_rows, submit_rows
from corvet.study.folder import Study
from corvet.study.key import Key
from corvet.study.store import Store
from corvet.study.store_schema import Row

NO_FILM = "its visit has no usable film, as readers rejected them or they were set aside"


class Exam(NamedTuple):
    row: Row
    says: EchoRow

    @property
    def subject(self) -> tuple[object, ...]:
        return self.row.image or self.row.reference, self.row.site, self.says.date


def import_echo(
    study: Study, store: Store, cohort: Cohort
) -> tuple[dict[str, Finding], list[Problem]]:
    """Give the findings that this machine's tables make, by film."""
    tables = [file for file in store.inbox() if file.is_table]
    problems = submit_rows(study, store, "echo", tables, partial(parse_echo, "image"))
    problems += submit_rows(study, store, "exam", tables, partial(parse_echo, "patient"))
    problems += match_rows(store, "echo", cohort.manifest.stored)
    pairing = Pairing(study, store, cohort)
    findings = pairing.findings()
    return findings, problems + pairing.problems


def save_findings(study: Study, cohort: Cohort, made: dict[str, Finding]) -> Findings:
    """What another copy of the study made is kept, and what this one made before is replaced."""
    before, stored = Findings.load(study.own_echo).images, cohort.manifest.stored
    kept = {
        image: finding
        for image, finding in Findings.load(study.echo).images.items()
        if finding != before.get(image) and image in stored
    }
    findings = Findings(images=dict(sorted((kept | made).items())))
    findings.save(study.echo, indent=None)
    Findings(images=made).save(study.own_echo, indent=None)
    return findings


class Pairing:
    def __init__(self, study: Study, store: Store, cohort: Cohort) -> None:
        self._store, self._cohort = store, cohort
        self._most_days = study.params.echo.max_days
        self._key = Key(study, cohort.manifest)
        self._named: dict[Visit, set[str]] = defaultdict(set)  # the films that rows give by name
        self.problems: list[Problem] = []

    def findings(self) -> dict[str, Finding]:
        """A visit takes the echo nearest in time, and of equals the one that was added last."""
        nearest: dict[Visit, tuple[Exam, int | None]] = {}
        pairs = [*self._by_image(), *self._by_patient()]
        for exam, visit in sorted(pairs, key=lambda pair: pair[0].row.number):
            day = self._day(visit)
            days = (exam.says.date - day).days if exam.says.date and day else None
            if abs(days or 0) > self._most_days:
                apart = f"{abs(days or 0)} days from the nearest film, past echo.max_days"
                self._report(Note, exam, f"not used, as it is {apart}")
            elif visit not in nearest or abs(days or 0) <= abs(nearest[visit][1] or 0):
                nearest[visit] = exam, days
        return {
            self._film(exam, visit).id: Finding(
                values=exam.says.values,
                days=days,
                weight_kg=exam.says.weight_kg or visit.traits.weight_kg,
                breed=exam.says.breed or visit.traits.breed,
            )
            for visit, (exam, days) in nearest.items()
        }

    def _film(self, exam: Exam, visit: Visit) -> Radiograph:
        """The best of the visit's films that the table names, or else of them all."""
        usable = [film for film in visit.radiographs if film.id not in self._cohort.labels.rejected]
        best, *others = [film for film in usable if film.id in self._named[visit]] or usable
        if others and not best.traits.view and not self._cohort.labels.on(best.id):
            reason = (
                f"its visit has {len(others) + 1} films of unknown view, so it may have gone to "
                "the wrong one. Add a table of image and view"
            )
            self._report(Note, exam, reason)
        return best

    def _day(self, visit: Visit) -> datetime.date | None:
        return self._key.real_traits(visit.radiographs[0]).date

    def _by_image(self) -> Iterator[tuple[Exam, Visit]]:
        stored = self._cohort.manifest.stored
        rows = [row for row in self._store.rows("echo", matched=True) if row.image in stored]
        for exam in self._standing(rows):
            film = stored[exam.row.image]
            if (visit := self._cohort.visit_of(film)) and visit.film:
                self._named[visit].add(film.id)
                yield exam, visit
            else:
                self._report(Note, exam, f"not used, as {NO_FILM}")

    def _by_patient(self) -> Iterator[tuple[Exam, Visit]]:
        if not (rows := self._store.rows("exam", matched=False)):
            return
        directory = Directory(self._key, self._cohort.manifest, self._store)
        for exam in self._standing(rows):
            site, name, day = exam.row.site, exam.row.reference, exam.says.date
            if not (pseudonym := directory.patient(site, name)):
                self._report(Problem, exam, directory.why_none(site, name))
                continue
            patient = self._cohort.patients.get(pseudonym)
            usable = [visit for visit in patient.visits if visit.film] if patient else []
            gaps = {v: abs(taken - day) for v in usable if day and (taken := self._day(v))}
            if gaps:
                yield exam, min(gaps, key=gaps.__getitem__)
            elif usable:
                reason = "none of its films has a date. Add a table of image and date"
                self._report(Problem, exam, reason)
            else:
                self._report(Note, exam, f"not used, as {NO_FILM}")

    def _standing(self, rows: list[Row]) -> Iterator[Exam]:
        """A file's later version replaces its rows for each name that it gives again."""
        exams = [Exam(row, EchoRow.model_validate_json(row.content)) for row in rows]
        last_named = {(row.origin, row.reference, row.site): row.submission for row in rows}
        newest = {row.origin: row.submission for row in rows}
        # Values that the newest version gives to another name were under a wrong one.
        moved = {(row.origin, row.content) for row in rows if row.submission == newest[row.origin]}
        standing, from_older = [], Counter[str]()
        for exam in exams:
            row = exam.row
            is_older = row.submission != newest[row.origin]
            if last_named[row.origin, row.reference, row.site] != row.submission:
                continue
            if not (is_older and (row.origin, row.content) in moved):
                standing.append(exam)
                from_older[row.origin] += is_older
        for origin, count in (+from_older).items():
            note = f"{count} rows that only an earlier version of the file has are still used"
            self.problems.append(Note(origin, note))
        contents = defaultdict(set)
        for exam in standing:
            contents[exam.subject, exam.row.submission].add(exam.row.content)
        subjects = {subject for subject, _ in contents}
        for exam in exams:
            if exam.subject not in subjects:
                self._report(Note, exam, OUTDATED)
        for exam in standing:
            if len(contents[exam.subject, exam.row.submission]) > 1:
                reason = "two rows differ on what seems one echo. Keep one, or date each"
                self._report(Problem, exam, reason)
            else:
                yield exam

    def _report(self, kind: type[Problem], exam: Exam, reason: str) -> None:
        day = f" on {exam.says.date}" if exam.says.date else ""
        self.problems.append(kind(exam.row.origin, f"{exam.row.reference!r}{day}: {reason}"))
