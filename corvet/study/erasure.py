"""Remove some images' pictures, and all that the private store has on them."""

from collections.abc import Collection

from corvet.study.folder import Study
from corvet.study.store import Store


def forget(study: Study, store: Store, images: Collection[str]) -> None:
    if not images:
        return
    store.execute("PRAGMA secure_delete = ON")
    store.execute("CREATE TEMP TABLE gone (image TEXT PRIMARY KEY)")
    store.executemany("INSERT INTO gone VALUES (?)", [(image,) for image in images])
    for table, image in (
        ("sources", "image"),
        ("claims", "image"),
        ("reads", "json_extract(content, '$.image')"),
        ("decoded", "json_extract(outcome, '$.image')"),
    ):
        store.execute(f"DELETE FROM {table} WHERE {image} IN gone")
    store.execute("DROP TABLE gone")
    for image in images:
        study.image(image).unlink(missing_ok=True)
        (study.private / "sketches" / f"{image}.npy").unlink(missing_ok=True)
