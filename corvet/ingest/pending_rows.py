"""Keep the rows of tables and annotation files until the images that they name are found."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from corvet.errors import BadFileError, Note, Problem
from corvet.ingest.matching import Matcher, NoMatchError, SetAsideMatchError
from corvet.study.folder import Study
from corvet.study.inbox_file import InboxFile
from corvet.study.store import Store
from corvet.study.store_schema import NewRow, Row, RowKind

OUTDATED = "only an earlier version of the file has this entry, which is not used"


@dataclass
class Parsed:
    rows: list[NewRow] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def submit_rows(
    study: Study,
    store: Store,
    kind: RowKind,
    files: Iterable[InboxFile],
    parse: Callable[[Path, InboxFile], Parsed],
) -> list[Problem]:
    """Store the rows of each new file, and give the problems of each file's last version."""
    done = store.clean_files(kind)
    by_origin: dict[str, list[Problem]] = {}
    for file in files:
        problems = by_origin[file.origin] = []
        if (file.name, file.digest) in done:
            continue
        try:
            parsed = parse(file.unchanged_path(study), file)
        except BadFileError as error:
            problems.append(Problem(file.origin, error.reason))
            continue
        problems += [Problem(file.origin, reason) for reason in parsed.refusals]
        problems += [Note(file.origin, note) for note in parsed.notes]
        store.add_rows(kind, file, parsed.rows, clean=not problems)
    return [problem for problems in by_origin.values() for problem in problems]


def match_rows(
    store: Store,
    kind: RowKind,
    images: Container[str],
    accept: Callable[[Row], str | None] = lambda row: None,
) -> list[Problem]:
    """Match the pending rows. `accept` may refuse one with NoMatchError, or give a note on it."""
    if not (pending := store.rows(kind, matched=False)):
        return []
    matcher, latest = Matcher(store.sources(), images), store.latest_submissions(kind)
    problems: list[Problem] = []
    for row in pending:
        named = repr(row.reference)
        replaced = latest[row.origin] != row.submission
        try:
            # A mistyped name that has been mended must not claim a later image of that name.
            if replaced and row.tried:
                raise NoMatchError
            image = matcher.find(row)
            if note := accept(row._replace(image=image)):
                problems.append(Note(row.origin, f"{named}: {note}"))
            store.match_row(row, image)
        except NoMatchError as error:
            if kind == "film" and isinstance(error, SetAsideMatchError):
                continue  # A clinic's table lists every view, and that film is listed already.
            store.mark_tried(row)
            if not replaced:
                problems.append(Problem(row.origin, f"{named}: {error}"))
            elif not store.submission_names(latest[row.origin], row.reference):
                problems.append(Note(row.origin, f"{named}: {OUTDATED}"))
    return problems
