"""Put each new film in a split, for good."""

from collections.abc import Callable, Mapping, Set
from typing import get_args

from corvet.domain.manifest import split_groups
from corvet.domain.radiograph import UNSEEN, Radiograph, Split
from corvet.stats.draws import hash_draw

# Where a patient is given several splits, the one furthest from training wins.
distance_from_training = get_args(Split).index


def place_films(
    films: dict[str, Radiograph],
    given: Mapping[str, set[Split]],
    *,
    test_share: float,
    used: Callable[[], Set[str]],
) -> dict[str, Radiograph]:
    """`given` has the splits that were asked for each new film, which may be none.

    `used` lists the films that a model may have learnt from. Only the others can still move.
    """
    placed = dict(films)
    for name, group in split_groups(films).items():
        earlier = {film.split for film in group if film.id not in given}
        asked = set[Split]().union(*(given.get(film.id, ()) for film in group))
        # A new film follows its patient, but one that is given as unseen is never learnt from.
        choices = earlier.intersection(UNSEEN) or asked.intersection(UNSEEN) or earlier or asked
        drawn: Split = "test" if hash_draw("test", name) < test_share else "train"
        split = max(choices, key=distance_from_training, default=drawn)
        moving = [film for film in group if film.id in given]
        # Films that turn out to be a test patient's join them, if all of them can.
        strays = [film for film in group if film.learnable and film.id not in given]
        if split in UNSEEN and strays and used().isdisjoint(film.id for film in strays):
            moving += strays
        placed |= {film.id: film.model_copy(update={"split": split}) for film in moving}
    return placed
