"""Find the near copies of the films that have just been stored."""

from collections.abc import Mapping
from pathlib import Path

from corvet.domain.cropped_copies import CropIndex
from corvet.domain.near_copies import twins
from corvet.io.images.decode import decode
from corvet.io.images.hashing import grey_ranks
from corvet.study.folder import Study
from corvet.util.arrays import Floats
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
    pictures = anywhere(_ranks, [study.image(image) for image in new])
    return {
        image: uncropped.get(image, set()) | index.copies(image, ranks)
        for image, ranks in zip(new, track(pictures, "Finding copies", total=len(new)), strict=True)
    }


def _ranks(path: Path) -> Floats:
    return grey_ranks(decode(path).pixels)
