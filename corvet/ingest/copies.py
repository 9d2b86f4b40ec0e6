"""Find the near copies of the films that have just been stored."""

from collections.abc import Mapping

from corvet.domain.cropped_copies import CropIndex
from corvet.domain.near_copies import twins
from corvet.io.images.decode import decode
from corvet.io.images.hashing import grey_ranks
from corvet.study.folder import Study
from corvet.util.cluster import anywhere
from corvet.util.progress import track


def near_copies(
    study: Study, new: Mapping[str, str], earlier: Mapping[str, str]
) -> dict[str, set[str]]:
    """List each new film's copies, cropped or not. The films are given with their hashes."""
    if not new:
        return {}
    uncropped = twins(new, earlier)
    index = CropIndex({**earlier, **new})

    def search(image: str) -> set[str]:
        return index.copies(image, grey_ranks(decode(study.image(image)).pixels))

    cropped = track(anywhere(search, list(new)), "Finding copies", total=len(new))
    return {
        image: copies | uncropped.get(image, set())
        for image, copies in zip(new, cropped, strict=True)
    }
