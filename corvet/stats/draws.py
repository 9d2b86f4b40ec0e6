"""Assign patients to splits in ways that never move one who is already placed."""

from collections import Counter
from collections.abc import Container, Mapping

from corvet.util.files import digest


def hash_draw(purpose: str, patient: str) -> float:
    """Draw a number in [0, 1) that depends only on the purpose and the patient."""
    return int(digest(purpose, patient)[:13], 16) / 16**13


def draw_validation(
    strata: Mapping[str, int],
    earlier: Mapping[str, bool],
    *,
    share: float,
    preferred: Container[str] = (),
) -> set[str]:
    """Draw new validation patients, so that the whole and each stratum come nearest to `share`.

    `strata` has every patient; `earlier` says of those already placed whether they validate.
    No other patient is drawn while a `preferred` one is left.
    """
    sizes = Counter(strata.values())
    taken = Counter(strata[patient] for patient, validates in earlier.items() if validates)
    queues: dict[int, list[str]] = {}
    new = strata.keys() - earlier.keys()
    for patient in sorted(new, key=lambda name: (name in preferred, hash_draw("validation", name))):
        queues.setdefault(strata[patient], []).append(patient)
    wanted = min(max(1, round(share * len(strata))), len(strata) - 1)
    drawn = set()
    while taken.total() < wanted and any(queues.values()):
        left = sorted(stratum for stratum, queue in queues.items() if queue)
        left = [stratum for stratum in left if queues[stratum][-1] in preferred] or left
        neediest = max(left, key=lambda stratum: share * sizes[stratum] - taken[stratum])
        drawn.add(queues[neediest].pop())
        taken[neediest] += 1
    return drawn
