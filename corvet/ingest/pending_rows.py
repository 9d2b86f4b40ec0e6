"""What files say about images that they name. A claim is kept until its image is found."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from corvet.errors import BadFileError, Note, Problem
from corvet.ingest.matching import Matcher, NoMatchError, Source
from corvet.study.folder import Study
from corvet.study.inbox_file import InboxFile
from corvet.study.store import Store

Kind = Literal["patient", "read", "film", "echo", "exam"]  # the first and last name no image

OUTDATED = "only an earlier version of the file has this entry, which is not used"


class Claim(NamedTuple):
    reference: str
    site: str
    content: str


class Kept(NamedTuple):
    """A claim in the store, with the file that made it."""

    number: int
    reference: str
    site: str
    content: str
    tried: bool
    image: str  # empty until it is matched
    submission: int
    origin: str
    batch: str


@dataclass
class Parsed:
    claims: list[Claim] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def submit(
    study: Study,
    store: Store,
    kind: Kind,
    files: Iterable[InboxFile],
    parse: Callable[[Path, InboxFile], Parsed],
) -> list[Problem]:
    """Store each new file's claims. Returns the problems of each file's last version."""
    query = "SELECT name, digest FROM submissions WHERE kind = ? AND clean"
    done = set(store.execute(query, (kind,)))
    problems: dict[str, list[Problem]] = {}
    for file in files:
        found = problems[file.origin] = []
        if (file.name, file.digest) in done:
            continue
        try:
            parsed = parse(file.unchanged_path(study), file)
        except BadFileError as error:
            found.append(Problem(file.origin, error.reason))
            continue
        found += [Problem(file.origin, reason) for reason in parsed.refusals]
        found += [Note(file.origin, note) for note in parsed.notes]
        (number,) = store.execute(
            "INSERT INTO submissions VALUES (NULL, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET clean = excluded.clean RETURNING number",
            (kind, file.name, file.digest, file.origin, file.batch, not found),
        ).fetchone()
        rows = [(number, *claim) for claim in parsed.claims]
        store.executemany("INSERT OR IGNORE INTO claims VALUES (NULL, ?, ?, ?, ?, 0, NULL)", rows)
    return [problem for found in problems.values() for problem in found]


def kept(store: Store, kind: Kind, *, matched: bool) -> list[Kept]:
    """The matched claims, or the waiting ones, oldest first."""
    rows = store.execute(
        "SELECT claims.number, reference, site, content, tried, ifnull(image, ''), submission, "
        "origin, batch FROM claims JOIN submissions ON submission = submissions.number "
        "WHERE kind = ? AND (image IS NOT NULL) = ? ORDER BY claims.number",
        (kind, matched),
    )
    return [Kept(*row) for row in rows]


def settle(
    store: Store,
    kind: Kind,
    images: Container[str],
    accept: Callable[[Kept], str | None] = lambda claim: None,
) -> list[Problem]:
    """Match waiting claims. `accept` may raise NoMatchError, or return a note."""
    if not (waiting := kept(store, kind, matched=False)):
        return []
    query = "SELECT origin, batch, site, image FROM sources"
    matcher = Matcher((Source(*row) for row in store.execute(query)), images)
    query = "SELECT origin, max(number) FROM submissions WHERE kind = ? GROUP BY origin"
    latest = dict(store.execute(query, (kind,)))
    query = "SELECT submission, reference FROM claims"
    repeated = set(store.execute(query))
    problems = []
    for claim in waiting:
        replaced = latest[claim.origin] != claim.submission
        try:
            # A mistyped name that has been mended must not claim a later image of that name.
            if replaced and claim.tried:
                raise NoMatchError
            image = matcher.find(
                claim.reference, origin=claim.origin, batch=claim.batch, site=claim.site
            )
            remark, refused = accept(claim._replace(image=image)), False
            store.execute("UPDATE claims SET image = ? WHERE number = ?", (image, claim.number))
        except NoMatchError as error:
            remark, refused = str(error), not replaced
            if replaced:
                said_again = (latest[claim.origin], claim.reference) in repeated
                remark = None if said_again else OUTDATED
            store.execute("UPDATE claims SET tried = 1 WHERE number = ?", (claim.number,))
        if remark:
            problems.append(
                (Problem if refused else Note)(claim.origin, f"{claim.reference!r}: {remark}")
            )
    return problems
