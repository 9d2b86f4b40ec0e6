"""DogHeart's folders: Train, Valid and Test_Images, each with Images and Labels."""

from pathlib import Path

from corvet.domain.radiograph import Split

FOLDERS: dict[str, Split] = {
    "train": "train",
    "valid": "val",
    "val": "val",
    "validation": "val",
    "test": "test",
    "test_images": "test",
}


def split_of(folder: Path) -> Split | None:
    """The split of the images in `folder`, if it lies in such a layout."""
    part = folder.parent if folder.name.lower() == "images" else folder
    if (split := FOLDERS.get(part.name.lower())) is None:
        return None
    # A lone test/images is more likely someone's trial than a test set, and a split is for good.
    confirmed = (
        part.name.lower() == "test_images"
        or any(inner.name.lower() == "labels" for inner in part.iterdir())
        or any(FOLDERS.get(other.name.lower(), split) != split for other in part.parent.iterdir())
    )
    return split if confirmed else None
