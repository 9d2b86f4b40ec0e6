"""What files say about images that they name. A claim is kept until its image is found."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from corvet.errors import BadFileError
from corvet.study.folder import Study
from corvet.study.inbox import InboxFile
from corvet.study.matching import Matcher, NoMatchError, Source
from corvet.study.store import Problem, Store

Kind = Literal["patient", "read"]


class Claim(NamedTuple):
    reference: str
    site: str
    content: str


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
        found += [Problem(file.origin, note, refused=False) for note in parsed.notes]
        (number,) = store.execute(
            "INSERT INTO submissions VALUES (NULL, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET clean = excluded.clean RETURNING number",
            (kind, file.name, file.digest, file.origin, file.batch, not found),
        ).fetchone()
        rows = [(number, *claim) for claim in parsed.claims]
        store.executemany("INSERT OR IGNORE INTO claims VALUES (NULL, ?, ?, ?, ?, NULL)", rows)
    return [problem for found in problems.values() for problem in found]


def settle(
    store: Store,
    kind: Kind,
    images: Container[str],
    accept: Callable[[str, str], str | None] = lambda image, content: None,
) -> list[Problem]:
    """Match waiting claims, oldest first. `accept` may raise NoMatchError, or return a note."""
    waiting = store.execute(
        "SELECT claims.number, reference, site, content, submission, origin, batch FROM claims "
        "JOIN submissions ON submission = submissions.number "
        "WHERE kind = ? AND image IS NULL ORDER BY claims.number",
        (kind,),
    ).fetchall()
    if not waiting:
        return []
    matcher = Matcher((Source(*row) for row in store.execute("SELECT * FROM sources")), images)
    query = "SELECT origin, max(number) FROM submissions WHERE kind = ? GROUP BY origin"
    latest = dict(store.execute(query, (kind,)))
    problems = []
    for number, reference, site, content, submission, origin, batch in waiting:
        try:
            image = matcher.find(reference, origin=origin, batch=batch, site=site)
            if note := accept(image, content):
                problems.append(Problem(origin, f"{reference!r}: {note}", refused=False))
            store.execute("UPDATE claims SET image = ? WHERE number = ?", (image, number))
        except NoMatchError as error:
            if latest[origin] == submission:
                problems.append(Problem(origin, f"{reference!r}: {error}"))
    return problems


def settled(store: Store, kind: Kind) -> list[tuple[str, str, str]]:
    """The image, site and content of every matched claim."""
    return store.execute(
        "SELECT DISTINCT image, site, content FROM claims "
        "JOIN submissions ON submission = submissions.number WHERE kind = ? AND image IS NOT NULL",
        (kind,),
    ).fetchall()
