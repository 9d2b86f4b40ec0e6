"""The private store holds original names, tags and every read. No DVC command rewrites it."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager

from corvet.domain.read import Read
from corvet.errors import BadFileError, Note, Problem
from corvet.study.folder import Study
from corvet.study.inbox_file import InboxFile
from corvet.study.store_schema import (
    FORMAT,
    NEWEST_TABLE,
    READER_VERSION,
    SCHEMA,
    NewRow,
    Row,
    RowKind,
    Source,
)

GIVEN = "(SELECT value FROM json_each(?))"  # a list, as one parameter


@contextmanager
def open_store(study: Study) -> Iterator[Store]:
    """The block is one transaction, so either all of its writes land or none does."""
    path = study.private / "store.db"
    with closing(sqlite3.connect(path, timeout=30)) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise BadFileError(path, f"has format {version}, from a newer Corvet. Upgrade Corvet")
        if not database.execute(f"PRAGMA table_info({NEWEST_TABLE})").fetchall():
            database.executescript(SCHEMA)
        database.execute("PRAGMA secure_delete = ON")
        with database:
            yield Store(database)


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._run, self._run_many = database.execute, database.executemany

    def keep_progress(self) -> None:
        """Commit early, so that slow work outlives a run that is cut short."""
        self._database.commit()

    # The inbox

    def file_hashes(self) -> dict[tuple[str, str], str]:
        """Each file's hash, by its name and signature."""
        rows = self._run("SELECT name, signature, digest FROM hashes")
        return {(name, signature): digest for name, signature, digest in rows}

    def save_inbox(self, files: list[InboxFile], unpacked: list[InboxFile]) -> None:
        self._run("DELETE FROM hashes")
        hashes = [(file.name, file.signature, file.digest) for file in files]
        self._run_many("INSERT OR IGNORE INTO hashes VALUES (?, ?, ?)", hashes)
        self._run("DELETE FROM listing")
        self._run_many("INSERT OR IGNORE INTO listing VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", unpacked)

    def inbox(self) -> list[InboxFile]:
        """The inbox as the run found it, so that all of its stages see the same files."""
        return [InboxFile(*row) for row in self._run("SELECT * FROM listing ORDER BY rowid")]

    # Image files

    def outcomes(self) -> dict[str, str]:
        """What each file decoded to, as JSON, by the file's hash."""
        return dict(self._run("SELECT digest, outcome FROM decoded"))

    def outcomes_with_cause(self) -> dict[str, str]:
        """The same, of only the files that were left out."""
        query = "SELECT digest, outcome FROM decoded WHERE json_extract(outcome, '$.cause') NOTNULL"
        return dict(self._run(query))

    def save_outcomes(self, outcomes: Mapping[str, str]) -> None:
        self._run_many("INSERT OR REPLACE INTO decoded VALUES (?, ?)", outcomes.items())

    def sources(self) -> list[Source]:
        return [Source(*row) for row in self._run("SELECT * FROM sources ORDER BY rowid")]

    def add_sources(self, sources: Iterable[Source]) -> None:
        self._run_many(
            "INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET cause = excluded.cause WHERE cause != excluded.cause",
            sources,
        )

    def original_names(self) -> dict[str, str]:
        """The first path that each film came by, by its id."""
        return dict(self._run("SELECT image, origin FROM sources ORDER BY rowid DESC"))

    # Tables and annotation files

    def clean_files(self, kind: RowKind) -> set[tuple[str, str]]:
        """The name and hash of each file that has been read without a fault."""
        query = "SELECT name, digest FROM submissions WHERE kind = ? AND clean = ?"
        return set(self._run(query, (kind, READER_VERSION)))

    def imported_names(self) -> set[str]:
        return {name for (name,) in self._run("SELECT name FROM submissions WHERE clean")}

    def faulty_origins(self) -> set[str]:
        return {name for (name,) in self._run("SELECT origin FROM submissions WHERE NOT clean")}

    def add_rows(self, kind: RowKind, file: InboxFile, rows: list[NewRow], *, clean: bool) -> None:
        (submission,) = self._run(
            "INSERT INTO submissions VALUES (NULL, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET clean = excluded.clean RETURNING number",
            (kind, file.name, file.digest, file.origin, file.batch, READER_VERSION if clean else 0),
        ).fetchone()
        self._run_many(
            "INSERT OR IGNORE INTO claims VALUES (NULL, ?, ?, ?, ?, 0, NULL)",
            [(submission, *row) for row in rows],
        )

    def rows(self, kind: RowKind, *, matched: bool) -> list[Row]:
        """The rows that have their image, or else the pending ones, oldest first."""
        rows = self._run(
            "SELECT claims.number, reference, site, content, tried, ifnull(image, ''), submission, "
            "origin, batch FROM claims JOIN submissions ON submission = submissions.number "
            "WHERE kind = ? AND (image IS NOT NULL) = ? ORDER BY claims.number",
            (kind, matched),
        )
        return [Row(*row) for row in rows]

    def latest_submissions(self, kind: RowKind) -> dict[str, int]:
        """The number of each file's last version, by its origin."""
        query = "SELECT origin, max(number) FROM submissions WHERE kind = ? GROUP BY origin"
        return dict(self._run(query, (kind,)))

    def submission_names(self, submission: int, reference: str) -> bool:
        query = "SELECT 1 FROM claims WHERE submission = ? AND reference = ?"
        return bool(self._run(query, (submission, reference)).fetchone())

    def match_row(self, row: Row, image: str) -> None:
        self._run("UPDATE claims SET image = ? WHERE number = ?", (image, row.number))

    def mark_tried(self, row: Row) -> None:
        self._run("UPDATE claims SET tried = 1 WHERE number = ?", (row.number,))

    # Reads

    def reads(self, *, after: int = 0) -> dict[str, Read]:
        rows = self._run("SELECT id, content FROM reads WHERE number > ? ORDER BY number", (after,))
        return {key: Read.model_validate_json(content) for key, content in rows}

    def save_read(self, key: str, read: Read) -> None:
        self._run(
            "INSERT INTO reads (number, id, content) VALUES (?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET content = excluded.content",
            (read.number, key, read.model_dump_json()),
        )

    def add_offers(self, marks: Iterable[str]) -> None:
        self._run_many("INSERT OR IGNORE INTO offers VALUES (?)", [(mark,) for mark in marks])

    def was_offered(self, mark: str) -> bool:
        return bool(self._run("SELECT 1 FROM offers WHERE mark = ?", (mark,)).fetchone())

    def miscounts(self, fingerprint: str) -> dict[str, int | None]:
        query = "SELECT read, miscount FROM counts WHERE fingerprint = ?"
        return dict(self._run(query, (fingerprint,)))

    def save_miscounts(self, fingerprint: str, miscounts: Mapping[str, int | None]) -> None:
        rows = [(key, fingerprint, miscount) for key, miscount in miscounts.items()]
        self._run_many("INSERT OR REPLACE INTO counts VALUES (?, ?, ?)", rows)

    def forget_miscounts(self, images: Collection[str]) -> None:
        reads = f"SELECT id FROM reads WHERE json_extract(content, '$.image') IN {GIVEN}"
        self._run(f"DELETE FROM counts WHERE read IN ({reads})", (json.dumps(list(images)),))

    # What `corvet status` lists

    def replace_problems(self, stage: str, problems: Iterable[Problem]) -> None:
        # Release 0.1.0 kept the echo's problems under a name of their own.
        self._run("DELETE FROM problems WHERE stage IN (?, 'echo')", (stage,))
        rows = dict.fromkeys((stage, p.file, p.reason, p.refused) for p in problems)
        self._run_many("INSERT INTO problems VALUES (?, ?, ?, ?)", rows)

    def problems(self) -> list[Problem]:
        rows = self._run("SELECT DISTINCT file, reason, refused FROM problems ORDER BY file, rowid")
        return [(Problem if refused else Note)(file, reason) for file, reason, refused in rows]

    # Withdrawal

    def forget_images(self, images: Collection[str]) -> None:
        self.forget_miscounts(images)
        for table, image in (
            ("sources", "image"),
            ("claims", "image"),
            ("reads", "json_extract(content, '$.image')"),
            ("decoded", "json_extract(outcome, '$.image')"),
        ):
            self._run(f"DELETE FROM {table} WHERE {image} IN {GIVEN}", (json.dumps(list(images)),))

    def forget_files(
        self, files: list[InboxFile], rows: list[Row], *, marks: Iterable[str], contents: list[str]
    ) -> None:
        """Remove these files and rows, and every listed problem, since one may quote them.

        `marks` and `contents` stand for files that were set aside, and may have left the inbox.
        """
        self._run_many("DELETE FROM claims WHERE number = ?", [(row.number,) for row in rows])
        self._run("DELETE FROM submissions WHERE number NOT IN (SELECT submission FROM claims)")
        self._run("DELETE FROM problems")
        self._run(f"DELETE FROM sources WHERE mark IN {GIVEN}", (json.dumps(list(marks)),))
        self._run(f"DELETE FROM decoded WHERE digest IN {GIVEN}", (json.dumps(contents),))
        for file in files:
            self._run("DELETE FROM listing WHERE name = ?", (file.name,))
            self._run("DELETE FROM hashes WHERE name IN (?, ?)", (file.name, file.inbox_name))

    def compact(self) -> None:
        """Commit, and rewrite the file so that nothing deleted lingers in it or in its log."""
        self._database.commit()
        self._run("VACUUM")
        self._run("PRAGMA wal_checkpoint(TRUNCATE)")
