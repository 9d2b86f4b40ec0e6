"""Make a stored film again from its source, once decoding or blanking has improved.

The film keeps its id, and with it its split and its reads.
"""

from collections.abc import Callable, Set
from pathlib import Path

from corvet.domain.near_copies import is_in_place
from corvet.domain.protocol import Wanted
from corvet.domain.radiograph import Radiograph
from corvet.errors import SORTING_CAUSES, BadFileError, Note, Problem
from corvet.ingest.films import Arrivals, TakenIn, file_mark
from corvet.ingest.inbox import content_digest
from corvet.io.images.sorting import decode_if_wanted
from corvet.io.images.storage import (
    STORAGE_VERSION,
    StoredImage,
    encode_png,
    prepare_image,
    with_id,
)
from corvet.study.folder import Study
from corvet.study.inbox_file import InboxFile, signature
from corvet.study.store import Store
from corvet.util.files import write_atomically

ADD_AGAIN = "Add its file again, and it is made anew with its id, split and reads"
OLD = f"was stored by an earlier Corvet, and its source is gone. {ADD_AGAIN}"
UNSEARCHED = f"came while blank_text was off, and keeps any burnt-in text. {ADD_AGAIN}"
STUCK = (
    "is kept as it was first stored, because its source is now unreadable, or decodes so "
    "differently that its reads would not fit. Check it by eye, and reject it if it is wrong"
)


def redo_films(
    study: Study,
    store: Store,
    arrivals: Arrivals,
    films: dict[str, Radiograph],
    read: Callable[[], Set[str]],
) -> tuple[dict[str, Radiograph], list[Problem]]:
    """Give the films as they now are, and a note on each that is still out of date.

    `read` lists the films that may have marks.
    """
    blank_text = study.params.ingest.blank_text

    def is_outdated(film: Radiograph | StoredImage) -> bool:
        return film.storage_version < STORAGE_VERSION or (blank_text and film.blanked is None)

    if not (outdated := {image: film for image, film in films.items() if is_outdated(film)}):
        return films, []
    sources = _sources_at_hand(store, arrivals, outdated.keys())
    marked = read()
    jobs = {file.content: (outdated[image], image in marked) for image, file in sources.items()}
    arrivals.run(_redoing(study, jobs), list(sources.values()), "Storing again")
    redone, notes = {}, list[Problem]()
    names = store.original_names()
    for image, film in outdated.items():
        outcome = arrivals.outcomes.get(sources[image].content) if image in sources else None
        if isinstance(outcome, TakenIn) and outcome.image == image and not is_outdated(outcome):
            changes = {key: value for key, value in outcome if key not in ("image", "tags")}
            redone[image] = film.model_copy(update=changes)
        elif image in sources:
            notes.append(Note(sources[image].origin, STUCK))
        else:
            reason = UNSEARCHED if blank_text and film.blanked is None else OLD
            notes.append(Note(names.get(image, image), reason))
    changed = [image for image, film in redone.items() if film.redone != films[image].redone]
    store.forget_miscounts(changed)
    for image in changed:
        study.drop_derived_pictures(image)
    return films | redone, notes


def _sources_at_hand(store: Store, arrivals: Arrivals, images: Set[str]) -> dict[str, InboxFile]:
    """Each film's file in the inbox, or else where it was added from, if it is unchanged."""
    at_hand: dict[str, InboxFile] = {}
    for file in arrivals.files:
        outcome = arrivals.outcomes[file.content]
        if isinstance(outcome, TakenIn) and outcome.image in images:
            at_hand.setdefault(outcome.image, file)
    for source in store.sources():
        path = Path(source.origin)
        if source.image in images and source.image not in at_hand and source.batch:
            state, content = signature(path), content_digest(path)
            if file_mark(content) == source.mark:
                name = source.origin
                at_hand[source.image] = InboxFile(
                    name, name, "", None, "", None, state, content, name
                )
    return at_hand


def _redoing(
    study: Study, jobs: dict[str, tuple[Radiograph, bool]]
) -> Callable[[InboxFile], TakenIn | None]:
    """`jobs` gives each file's film, and whether anyone has drawn on it."""
    blank_text = study.params.ingest.blank_text

    def redo(file: InboxFile) -> TakenIn | None:
        film, marked = jobs[file.content]
        try:
            path = file.unchanged_path(study)
            decoded, tags = decode_if_wanted(path, Wanted(), SORTING_CAUSES)
            # Text that was once removed stays removed, whatever the setting is now.
            decoded, stored = prepare_image(
                path, decoded, blank_text=blank_text or bool(film.blanked)
            )
        except BadFileError:
            return None
        same_shape = (stored.height, stored.width) == film.shape
        if marked and not (
            same_shape and is_in_place(stored.perceptual_hash, film.perceptual_hash)
        ):
            return None
        write_atomically(study.image(film.id), encode_png(decoded))
        return TakenIn.of(with_id(stored, film.id), tags)

    return redo
