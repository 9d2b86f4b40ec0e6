"""The patients of the analysis against echocardiography: one film each, with its scores."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corvet.domain.cases import EchoCase
from corvet.domain.protocol import EchoValue, Protocol
from corvet.domain.task import Task
from corvet.domain.traits import Traits
from corvet.evaluation.diagnosis import READERS
from corvet.evaluation.groups import groups
from corvet.inference.prediction import Prediction
from corvet.stats.cutoffs import Truth
from corvet.util.arrays import Floats


class Subject(NamedTuple):
    case: EchoCase
    scores: dict[str, float]


@dataclass(frozen=True)
class Sample:
    """The subjects for whom an endpoint and some scores are known."""

    subjects: list[Subject]
    truth: Truth

    @classmethod
    def of(cls, subjects: list[Subject], endpoint: dict[EchoValue, float], *scores: str) -> Sample:
        kept, truth = [], []
        for subject in subjects:
            reached = subject.case.finding.reaches(endpoint)
            if reached is not None and subject.scores.keys() >= {*scores}:
                kept.append(subject)
                truth.append(reached)
        return cls(kept, np.array(truth, bool))

    def values(self, score: str) -> Floats:
        return np.array([subject.scores[score] for subject in self.subjects])

    @property
    def counts(self) -> tuple[int, int]:
        return int(self.truth.sum()), int((~self.truth).sum())

    def groups(self) -> Iterator[tuple[str, str, Truth]]:
        cases = [subject.case for subject in self.subjects]
        known = [
            Traits(breed=c.finding.breed, weight_kg=c.finding.weight_kg, view=c.view) for c in cases
        ]
        return groups(known, site=[case.site for case in cases])


def subjects(
    cases: list[EchoCase], predictions: Mapping[str, Prediction], protocol: Protocol
) -> dict[str, list[Subject]]:
    """Group the patients by split, each with the film nearest its echo, even a refused one."""
    nearest = sorted(cases, key=lambda case: (-abs(case.finding.days or 0), case.image))
    mains = [task.protocol.main_index for task in Task.all_of(protocol)]
    by_split: dict[str, list[Subject]] = {"external": [], "test": [], "val": []}
    for case in {case.patient: case for case in nearest}.values():
        read = {READERS + name: case.readers[name] for name in mains if name in case.readers}
        by_split[case.split].append(Subject(case, predictions[case.image].indices | read))
    return by_split
