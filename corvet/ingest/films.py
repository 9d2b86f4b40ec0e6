"""Decode and store the inbox's images, each content once."""

from functools import partial

from pydantic import TypeAdapter

from corvet.domain.traits import Tags
from corvet.errors import BadFileError, Cause
from corvet.io.images.screening import SetAsideError, screen
from corvet.io.images.storage import Stored, store_image
from corvet.study.folder import Study
from corvet.study.inbox_file import InboxFile
from corvet.study.key import Key
from corvet.study.store import Store
from corvet.util.cluster import anywhere
from corvet.util.documents import Document
from corvet.util.files import digest
from corvet.util.progress import track

SAVE_EVERY = 50  # images, so that a run which is cut short keeps its work


class Refusal(Document):
    cause: Cause
    reason: str
    under: str = ""  # the settings that set it aside. Any other refusal is tried again.
    tags: Tags | None = None


Outcome = Stored | Refusal
_OUTCOME = TypeAdapter[Outcome](Outcome)


def take_in(
    study: Study, store: Store, key: Key, files: list[InboxFile]
) -> dict[InboxFile, Outcome]:
    settings, wanted = study.params.ingest, study.protocol.wanted
    under = digest(wanted.model_dump_json(), *settings.ignore_tags)
    known = _known(study, store, under, {file.content for file in files})
    if new := {file.content: file for file in files if file.content not in known}:
        key.require()

    def attempt(file: InboxFile) -> Outcome:
        try:
            return store_image(
                file.unchanged_path(study),
                study.images,
                blank_text=settings.blank_text,
                screen=partial(screen, wanted, settings.ignore_tags),
            )
        except SetAsideError as error:
            return Refusal(cause=error.cause, reason=error.reason, under=under, tags=error.tags)
        except BadFileError as error:
            return Refusal(cause=error.cause, reason=error.reason)

    outcomes = zip(
        new, track(anywhere(attempt, [*new.values()]), "Ingesting", total=len(new)), strict=True
    )
    unsaved: list[tuple[str, str]] = []
    for count, (content, outcome) in enumerate(outcomes, 1):
        known[content] = outcome
        unsaved.append((content, outcome.model_dump_json()))
        if count % SAVE_EVERY == 0 or count == len(new):
            store.executemany("INSERT OR REPLACE INTO decoded VALUES (?, ?)", unsaved)
            store.commit()
            unsaved.clear()
    return {file: known[file.content] for file in files}


def _known(study: Study, store: Store, under: str, wanted: set[str]) -> dict[str, Outcome]:
    present = {path.stem for path in study.images.iterdir()}
    rows = (row for row in store.execute("SELECT * FROM decoded") if row[0] in wanted)
    outcomes = {content: _OUTCOME.validate_json(text) for content, text in rows}
    return {
        content: one
        for content, one in outcomes.items()
        if (one.image in present if isinstance(one, Stored) else one.under == under)
    }


def record_sources(store: Store, outcomes: dict[InboxFile, Outcome]) -> None:
    rows = []
    for file, one in outcomes.items():
        image, cause = (one.image, "") if isinstance(one, Stored) else ("", one.cause)
        tags = one.tags or Tags()
        where = file.origin, file.batch, file.site
        rows.append(
            (*where, image, digest(file.content)[:12], cause, tags.patient, tags.institution)
        )
    store.executemany(
        "INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET cause = excluded.cause WHERE cause != excluded.cause",
        rows,
    )


def exclusions(store: Store, earlier: dict[str, Cause]) -> dict[str, Cause]:
    """Why each file was left out, by a hash of it, unless it has been mended and added again."""
    rows = store.execute("SELECT origin, mark, cause FROM sources ORDER BY rowid").fetchall()
    here, taken = {mark for _, mark, _ in rows}, {mark for _, mark, cause in rows if not cause}
    last = {origin: (mark, cause) for origin, mark, cause in rows}
    found = {mark: cause for mark, cause in earlier.items() if mark not in here}
    return dict(
        sorted((found | {m: cause for m, cause in last.values() if m not in taken}).items())
    )
