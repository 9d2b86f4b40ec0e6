"""The tables of the private store, and their rows."""

from typing import Literal, NamedTuple

FORMAT = 1
# A table that is added needs no new format, since each is made where it is missing.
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
-- Tables and annotation files that were taken in. `clean` is the version of the reader that found
-- no fault in the file, or 0.
CREATE TABLE IF NOT EXISTS submissions (
    number INTEGER PRIMARY KEY, kind, name, digest, origin, batch, clean,
    UNIQUE (kind, name, digest));
-- Their rows, which wait for the image that they name. `image` is set once, at the match.
CREATE TABLE IF NOT EXISTS claims (
    number INTEGER PRIMARY KEY, submission, reference, site, content, tried, image,
    UNIQUE (submission, reference, content));
-- When a read arrived is kept here alone, since a clock time would make equal snapshots differ.
CREATE TABLE IF NOT EXISTS reads (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE, content, received DEFAULT CURRENT_TIMESTAMP);
-- A hash of each pre-label that readers were offered, and the images whose export held one.
CREATE TABLE IF NOT EXISTS offers (mark TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS problems (stage, file, reason, refused);
-- A cache of each read's count of vertebrae.
CREATE TABLE IF NOT EXISTS counts (read TEXT PRIMARY KEY, fingerprint, miscount) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
NEWEST_TABLE = "counts"

# Raise this when tables are read for more than before, so that the inbox's are read again.
READER_VERSION = 2

# Rows of the kinds "patient" and "exam" name a patient, and the others name an image.
RowKind = Literal["patient", "read", "film", "echo", "exam"]


class Source(NamedTuple):
    """One path by which a file came."""

    origin: str
    batch: str  # empty for a file that was dropped in the inbox
    site: str  # as `corvet add` was given it
    image: str  # empty where the file was refused
    mark: str  # a short hash of the file
    cause: str  # why it was refused
    patient: str  # as its tags have these two
    institution: str


class NewRow(NamedTuple):
    reference: str  # the image or the patient that it names
    site: str
    content: str  # JSON


class Row(NamedTuple):
    """A row of a table or an entry of an annotation file, with the file that it came in."""

    number: int
    reference: str
    site: str
    content: str
    tried: bool
    image: str  # empty while the row is pending
    submission: int
    origin: str
    batch: str
