"""Remove some films' pictures, and all that the private store has on them."""

from collections.abc import Collection

from corvet.study.film_vault import FilmVault
from corvet.study.folder import Study
from corvet.study.store import Store


def erase_films(study: Study, store: Store, images: Collection[str]) -> None:
    if images:
        store.forget_images(images)
        FilmVault(study).remove(images)
    for image in images:
        study.image(image).unlink(missing_ok=True)
        study.drop_derived_pictures(image)
