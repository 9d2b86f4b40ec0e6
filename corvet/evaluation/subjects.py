"""The patients of the analysis against echocardiography: one film each, with its scores."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corvet.arrays import Floats
from corvet.evaluation.diagnosis import READERS
from corvet.measure.prediction import Prediction
from corvet.protocol.model import EchoValue, Protocol
from corvet.stats.cutoffs import Truth
from corvet.study.cases import EchoCase
from corvet.study.census import NAMED_BREED

SMALL_DOG_KG = 15  # as Jeong & Sung have it


class Subject(NamedTuple):
    case: EchoCase
    scores: dict[str, float]


@dataclass(frozen=True)
class Sample:
    """Those for whom an endpoint and some scores are known."""

    subjects: list[Subject]
    truth: Truth

    @classmethod
    def of(
        cls, subjects: list[Subject], endpoint: dict[EchoValue, float], *scores: str
    ) -> "Sample":
        found = [(one, one.case.finding.reaches(endpoint)) for one in subjects]
        kept = [
            pair for pair in found if pair[1] is not None and pair[0].scores.keys() >= {*scores}
        ]
        return cls([one for one, _ in kept], np.array([truth for _, truth in kept], bool))

    def values(self, score: str) -> Floats:
        return np.array([one.scores[score] for one in self.subjects])

    @property
    def counts(self) -> tuple[int, int]:
        return int(self.truth.sum()), int((~self.truth).sum())

    def groups(self) -> Iterator[tuple[str, str, Truth]]:
        cases = [one.case for one in self.subjects]
        breeds = Counter(case.finding.breed for case in cases)
        pooled = {b: b if b is None or n >= NAMED_BREED else "other" for b, n in breeds.items()}
        names = {
            "breed": [pooled[case.finding.breed] for case in cases],
            "size": [_size(case.finding.weight_kg) for case in cases],
            "site": [case.site for case in cases],
        }
        for by, each in names.items():
            for name in sorted(set(filter(None, each))):
                yield by, name, np.array([one == name for one in each])


def subjects(
    cases: list[EchoCase], predictions: Mapping[str, Prediction], protocol: Protocol
) -> dict[str, list[Subject]]:
    """By split. A patient's film is the one nearest its echo, whatever the model made of it."""
    nearest = sorted(cases, key=lambda case: (-abs(case.finding.days or 0), case.image))
    mains = [protocol.only(kind).main_index for kind in protocol.kinds]
    found: dict[str, list[Subject]] = {"external": [], "test": [], "val": []}
    for case in {case.patient: case for case in nearest}.values():
        read = {READERS + name: case.readers[name] for name in mains if name in case.readers}
        found[case.split].append(Subject(case, predictions[case.image].indices | read))
    return found


def _size(kilograms: float | None) -> str | None:
    if kilograms is None:
        return None
    return f"under {SMALL_DOG_KG} kg" if kilograms < SMALL_DOG_KG else f"{SMALL_DOG_KG} kg or more"
