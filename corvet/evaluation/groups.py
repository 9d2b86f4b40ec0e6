"""The subgroups in which figures are also given."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from corvet.domain.summary import NAMED_BREED
from corvet.domain.traits import Traits

SMALL_DOG_KG = 15  # as Jeong & Sung have it


def groups(
    traits: Sequence[Traits], **more: Sequence[str | None]
) -> Iterator[tuple[str, str, np.ndarray]]:
    """Yield each subgroup's criterion, name and mask. `traits` has one entry for each patient."""
    breeds = Counter(dog.breed for dog in traits)
    pooled = {b: b if b is None or n >= NAMED_BREED else "pooled" for b, n in breeds.items()}
    names: Mapping[str, Sequence[str | None]] = {
        "breed": [pooled[dog.breed] for dog in traits],
        "size": [_size(dog.weight_kg) for dog in traits],
        "sex": [dog.sex for dog in traits],
        "view": [dog.view for dog in traits],
        **more,
    }
    for by, values in names.items():
        for name in sorted(set(filter(None, values))):
            yield by, name, np.array([value == name for value in values])


def _size(kilograms: float | None) -> str | None:
    if kilograms is None:
        return None
    return f"under {SMALL_DOG_KG} kg" if kilograms < SMALL_DOG_KG else f"{SMALL_DOG_KG} kg or more"
