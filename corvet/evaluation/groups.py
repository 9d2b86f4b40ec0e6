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
    """What each is by, its name, and who is in it. There is one of `traits` a patient."""
    breeds = Counter(one.breed for one in traits)
    pooled = {b: b if b is None or n >= NAMED_BREED else "pooled" for b, n in breeds.items()}
    names: Mapping[str, Sequence[str | None]] = {
        "breed": [pooled[one.breed] for one in traits],
        "size": [_size(one.weight_kg) for one in traits],
        "sex": [one.sex for one in traits],
        "view": [one.view for one in traits],
        **more,
    }
    for by, each in names.items():
        for name in sorted(set(filter(None, each))):
            yield by, name, np.array([one == name for one in each])


def _size(kilograms: float | None) -> str | None:
    if kilograms is None:
        return None
    return f"under {SMALL_DOG_KG} kg" if kilograms < SMALL_DOG_KG else f"{SMALL_DOG_KG} kg or more"
