"""Decode and store the inbox's images, each content once."""

from collections.abc import Callable, Mapping
from typing import Self, cast

from pydantic import ConfigDict, TypeAdapter

from corvet.domain.manifest import Manifest
from corvet.domain.protocol import Wanted
from corvet.domain.traits import Tags
from corvet.errors import SORTING_CAUSES, BadFileError, Cause
from corvet.io.images.sorting import SetAsideError, decode_if_wanted
from corvet.io.images.storage import STORAGE_VERSION, StoredImage, store_image
from corvet.study.folder import Study
from corvet.study.inbox_file import InboxFile
from corvet.study.key import Key
from corvet.study.store import Store
from corvet.study.store_schema import Source
from corvet.util.cluster import anywhere
from corvet.util.documents import Document
from corvet.util.files import digest
from corvet.util.progress import track

SAVE_EVERY = 50  # images, so that a run which is cut short keeps its work


class TakenIn(StoredImage):
    tags: Tags | None

    @classmethod
    def of(cls, stored: StoredImage, tags: Tags | None) -> Self:
        return cls(**dict(stored), tags=tags)


class LeftOut(Document):
    model_config = ConfigDict(extra="ignore")  # Release 0.1.0 kept a hash of the settings too.

    cause: Cause
    reason: str
    tags: Tags | None = None  # if they are the cause
    storage_version: int = 1


Outcome = TakenIn | LeftOut
_OUTCOME = TypeAdapter[Outcome](Outcome)


def file_mark(content: str) -> str:
    return digest(content)[:12]


def load_outcomes(store: Store) -> dict[str, Outcome]:
    """What became of every file that this machine has decoded, by the file's hash."""
    return {content: _OUTCOME.validate_json(text) for content, text in store.outcomes().items()}


def set_aside_files(store: Store) -> list[tuple[Source, Tags]]:
    """The files that their tags keep out of the study, with those tags."""
    tags = {
        file_mark(content): LeftOut.model_validate_json(text).tags
        for content, text in store.outcomes_with_cause().items()
    }
    return [(source, given) for source in store.sources() if (given := tags.get(source.mark))]


class Arrivals:
    def __init__(self, study: Study, store: Store, key: Key, manifest: Manifest) -> None:
        self._study, self._store, self._key = study, store, key
        self._ids = {film.redone: film.id for film in manifest.stored.values() if film.redone}
        self.files = [file for file in store.inbox() if file.is_image]
        self.outcomes = load_outcomes(store)

    def take_in(self) -> None:
        """Decode each new file. One that could not be read is tried again."""
        present = {path.stem for path in self._study.images.iterdir()}

        def is_settled(outcome: Outcome | None) -> bool:
            if isinstance(outcome, TakenIn):
                return outcome.image in present
            return bool(outcome and outcome.tags and outcome.storage_version == STORAGE_VERSION)

        new = [file for file in self.files if not is_settled(self.outcomes.get(file.content))]
        self._decode(new, ignored=tuple(self._study.params.ingest.ignore_tags))
        self._record_sources()

    def admit(self, files: list[InboxFile]) -> None:
        """Store these files whatever their tags say."""
        if files:
            self._decode(files, ignored=SORTING_CAUSES)
            self._record_sources()

    def _decode(self, files: list[InboxFile], *, ignored: tuple[str, ...]) -> None:
        if files:
            self._key.require()
        study = self._study
        work = _storing(study, study.protocol.wanted, ignored, self._ids)
        self.run(work, list({file.content: file for file in files}.values()), "Ingesting")

    def run(
        self, work: Callable[[InboxFile], Outcome | None], files: list[InboxFile], title: str
    ) -> None:
        """Do `work` on each file, on every core, and keep the outcomes as they come."""
        results = track(anywhere(work, files), title, total=len(files))
        unsaved = {}
        for count, (file, outcome) in enumerate(zip(files, results, strict=True), 1):
            if outcome:
                self.outcomes[file.content] = outcome
                unsaved[file.content] = outcome.model_dump_json()
            if count % SAVE_EVERY == 0 or count == len(files):
                self._store.save_outcomes(unsaved)
                self._store.keep_progress()
                unsaved.clear()

    def _record_sources(self) -> None:
        sources = []
        for file in self.files:
            outcome = self.outcomes[file.content]
            tags = outcome.tags or Tags()
            sources.append(
                Source(
                    origin=file.origin,
                    batch=file.batch,
                    site=file.site,
                    image=outcome.image if isinstance(outcome, TakenIn) else "",
                    mark=file_mark(file.content),
                    cause=outcome.cause if isinstance(outcome, LeftOut) else "",
                    patient=tags.patient,
                    institution=tags.institution,
                )
            )
        self._store.add_sources(sources)


def _storing(
    study: Study, wanted: Wanted, ignored: tuple[str, ...], ids: Mapping[str, str]
) -> Callable[[InboxFile], Outcome]:
    """The work on one file, which holds nothing that cannot be sent to another machine."""
    blank_text = study.params.ingest.blank_text

    def store(file: InboxFile) -> Outcome:
        try:
            path = file.unchanged_path(study)
            decoded, tags = decode_if_wanted(path, wanted, ignored)
            stored = store_image(path, decoded, study.images, blank_text=blank_text, ids=ids)
            return TakenIn.of(stored, tags)
        except BadFileError as error:
            return LeftOut(
                cause=error.cause,
                reason=error.reason,
                tags=error.tags if isinstance(error, SetAsideError) else None,
                storage_version=STORAGE_VERSION,
            )

    return store


def exclusions(sources: list[Source], earlier: dict[str, Cause]) -> dict[str, Cause]:
    """Why each file was left out, by its mark, unless it has been mended and added again."""
    here = {source.mark for source in sources}
    taken = {source.mark for source in sources if not source.cause}
    causes: dict[str, Cause] = {mark: cause for mark, cause in earlier.items() if mark not in here}
    for source in {source.origin: source for source in sources}.values():
        if source.mark not in taken:
            causes[source.mark] = cast(Cause, source.cause)
    return causes
