"""The private store: original names, and every read. No DVC command rewrites it."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from corvet.errors import BadFileError, Note, Problem
from corvet.study.folder import Study

type Store = sqlite3.Connection

FORMAT = 1
SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
-- The inbox as the current run found it.
CREATE TABLE IF NOT EXISTS listing (
    name TEXT PRIMARY KEY, origin, batch, reader, site, split, signature, digest, place);
-- The hash of each file in the inbox, for as long as its signature stands.
CREATE TABLE IF NOT EXISTS hashes (name TEXT PRIMARY KEY, signature, digest) WITHOUT ROWID;
-- What each file's content decoded to.
CREATE TABLE IF NOT EXISTS decoded (digest TEXT PRIMARY KEY, outcome);
-- Every path that an image came by. Where the file was refused, there is a cause and no image.
CREATE TABLE IF NOT EXISTS sources (
    origin, batch, site, image, mark, cause, patient, institution,
    UNIQUE (origin, batch, image, mark));
-- Tables and annotation files that were taken in; `clean` ones need no second look.
CREATE TABLE IF NOT EXISTS submissions (
    number INTEGER PRIMARY KEY, kind, name, digest, origin, batch, clean,
    UNIQUE (kind, name, digest));
-- What they say of an image that they name. `image` is set once, when the name is matched.
CREATE TABLE IF NOT EXISTS claims (
    number INTEGER PRIMARY KEY, submission, reference, site, content, tried, image,
    UNIQUE (submission, reference, content));
-- When a read arrived is kept here alone, since a clock time would make equal snapshots differ.
CREATE TABLE IF NOT EXISTS reads (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE, content, received DEFAULT CURRENT_TIMESTAMP);
-- A hash of each pre-label that readers were offered, and the images whose export held one.
CREATE TABLE IF NOT EXISTS offers (mark TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS problems (stage, file, reason, refused);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@contextmanager
def open_store(study: Study) -> Iterator[Store]:
    """One transaction: all of the block's writes land, or none."""
    path = study.private / "store.db"
    with closing(sqlite3.connect(path, timeout=30)) as store:
        (found,) = store.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise BadFileError(path, f"has format {found}, from a newer Corvet. Upgrade Corvet")
        if found == 0:
            store.executescript(SCHEMA)
        with store:
            yield store


def replace_problems(store: Store, stage: str, problems: Iterable[Problem]) -> None:
    store.execute("DELETE FROM problems WHERE stage = ?", (stage,))
    rows = [(stage, one.file, one.reason, one.refused) for one in dict.fromkeys(problems)]
    store.executemany("INSERT INTO problems VALUES (?, ?, ?, ?)", rows)


def problems(store: Store) -> list[Problem]:
    rows = store.execute("SELECT DISTINCT file, reason, refused FROM problems ORDER BY file, rowid")
    return [(Problem if refused else Note)(file, reason) for file, reason, refused in rows]


def original_names(store: Store) -> dict[str, str]:
    """Each image's id to the first path that it came by."""
    return dict(store.execute("SELECT image, origin FROM sources ORDER BY rowid DESC"))
