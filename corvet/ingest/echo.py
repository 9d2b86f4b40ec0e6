"""Tie each echocardiography to its radiograph."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

from corvet.domain.echo import Finding, Findings
from corvet.domain.manifest import Manifest
from corvet.errors import Note, Problem
from corvet.ingest import pending_rows as claims
from corvet.ingest.echo_tables import Facts, parse_echo
from corvet.ingest.inbox import listing
from corvet.ingest.patients import unfit
from corvet.ingest.pending_rows import OUTDATED, Kept
from corvet.study.folder import Study
from corvet.study.key import Key
from corvet.study.store import Store, open_store, replace_problems


def import_echo(study: Study, manifest: Manifest) -> tuple[Findings, list[Problem]]:
    with open_store(study) as store:
        tables = [file for file in listing(store) if file.is_table]
        problems = claims.submit(study, store, "echo", tables, partial(parse_echo, "image"))
        problems += claims.submit(study, store, "exam", tables, partial(parse_echo, "patient"))
        problems += claims.settle(store, "echo", manifest.images)
        pairing = Pairing(study, store, manifest)
        made = pairing.findings()
        problems += pairing.problems
        replace_problems(store, "echo", problems)
    # What another copy of the study made is kept, and what this one made before is made anew.
    mine, earlier = study.own_echo, Findings.load(study.echo).images
    before = Findings.load(mine).images
    kept = {i: one for i, one in earlier.items() if one != before.get(i) and i in manifest.images}
    findings = Findings(images=dict(sorted((kept | made).items())))
    findings.save(study.echo, indent=None)
    Findings(images=made).save(mine, indent=None)
    return findings, problems


class Pairing:
    def __init__(self, study: Study, store: Store, manifest: Manifest) -> None:
        self._study, self._store, self._manifest = study, store, manifest
        self.problems: list[Problem] = []
        self._key = Key(study, manifest)

    def _day(self, image: str) -> datetime.date | None:
        return self._key.real_traits(self._manifest.images[image]).date

    def findings(self) -> dict[str, Finding]:
        """A film takes the echo nearest in time, and of equals the one that was added last."""
        found: dict[str, Finding] = {}
        most = self._study.params.echo.max_days
        for claim in sorted([*self._by_image(), *self._by_patient()]):
            echo, film = _facts(claim), self._manifest.images[claim.image].traits
            days = (echo.date - day).days if echo.date and (day := self._day(claim.image)) else None
            if abs(days or 0) > most:
                apart = f"{abs(days or 0)} days from the nearest film, past echo.max_days"
                self._remark(claim, f"not used, as it is {apart}", refused=False)
            elif claim.image not in found or abs(days or 0) <= abs(found[claim.image].days or 0):
                breed, weight = echo.breed or film.breed, echo.weight_kg or film.weight_kg
                finding = Finding(values=echo.values, days=days, weight_kg=weight, breed=breed)
                found[claim.image] = finding
        return found

    def _by_image(self) -> Iterator[Kept]:
        rows = claims.kept(self._store, "echo", matched=True)
        return self._standing([row for row in rows if row.image in self._manifest.images])

    def _by_patient(self) -> Iterator[Kept]:
        if not (rows := claims.kept(self._store, "exam", matched=False)):
            return
        sites, images = self._manifest.sites(), defaultdict(list)
        for image, entry in self._manifest.images.items():
            for name in entry.patient_ids:
                images[name].append(image)
        known = {*images, *self._manifest.withdrawn.patients}
        for claim in self._standing(rows):
            fits = self._key.patients(claim.site, claim.reference, sites=sites, known=known)
            own, day = [] if fits[1:] else images.get(fits[0], []), _facts(claim).date
            dated = [(abs(d - day), one) for one in own if day and (d := self._day(one))]
            if dated:
                yield claim._replace(image=min(dated)[1])
            elif own:
                self._remark(claim, "none of its films has a date. Add a table of image and date")
            else:
                self._remark(claim, unfit(fits))

    def _standing(self, rows: list[Kept]) -> Iterator[Kept]:
        """A file's later version replaces its rows for each name that it gives again."""
        latest = {(row.origin, row.reference, row.site): row.submission for row in rows}
        standing = [
            row for row in rows if latest[row.origin, row.reference, row.site] == row.submission
        ]
        newest = {row.origin: row.submission for row in rows}
        # Values that the newest version gives to another name were under a wrong one.
        moved = {(r.origin, r.content) for r in rows if r.submission == newest[r.origin]}
        older = [row for row in standing if row.submission != newest[row.origin]]
        standing = sorted(
            {*standing} - {row for row in older if (row.origin, row.content) in moved}
        )
        for origin, count in Counter(row.origin for row in {*older} & {*standing}).items():
            note = f"{count} rows that only an earlier version of the file has are still used"
            self.problems.append(Note(origin, note))
        exams = defaultdict(set)
        for row in standing:
            exams[_exam(row), row.submission].add(row.content)
        said = {exam for exam, _ in exams}
        for row in rows:
            if _exam(row) not in said:
                self._remark(row, OUTDATED, refused=False)
        for row in standing:
            if len(exams[_exam(row), row.submission]) > 1:
                self._remark(row, "two rows differ on what seems one echo. Keep one, or date each")
            else:
                yield row

    def _remark(self, claim: Kept, reason: str, *, refused: bool = True) -> None:
        day = f" on {date}" if (date := _facts(claim).date) else ""
        self.problems.append(
            (Problem if refused else Note)(claim.origin, f"{claim.reference!r}{day}: {reason}")
        )


def _facts(claim: Kept) -> Facts:
    return Facts.model_validate_json(claim.content)


def _exam(claim: Kept) -> tuple[object, ...]:
    return claim.image or claim.reference, claim.site, _facts(claim).date
