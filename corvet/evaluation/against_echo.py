"""Judge each index against echocardiography. No cutoff is scored on the patients who chose it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from statistics import median

from corvet.domain.cases import EchoCase
from corvet.domain.protocol import Protocol
from corvet.evaluation.diagnosis import (
    READERS,
    Accuracy,
    Cutoff,
    Diagnosis,
    EchoCohort,
    Endpoint,
    Paired,
    Subgroup,
)
from corvet.evaluation.subjects import Sample, Subject
from corvet.inference.calibration import EchoCutoff
from corvet.stats import cutoffs, roc
from corvet.stats.cutoffs import RULES, Targets, Truth

MIN_TO_SCORE = 5  # patients of each class
FITTING = ("external", "val")  # the first with enough patients fits the cutoffs
SCORED = ("external", "test")

# Who is called positive: first with no help from their own echo, then at the cutoff itself.
Calls = tuple[Truth, Truth]


@dataclass
class Analysis:
    """Fits and scores the cutoffs. `measured` names the indices that the model gives."""

    subjects: dict[str, list[Subject]]
    protocol: Protocol
    measured: list[str]
    targets: Targets
    _fitted: dict[str, dict[str, list[Cutoff]]] = field(default_factory=dict)

    def run(self, cases: list[EchoCase], *, synthetic: bool) -> Diagnosis:
        scores = self._scores([subject for group in self.subjects.values() for subject in group])
        for endpoint in self.protocol.endpoints:
            self._fitted[endpoint] = {score: self._fit(endpoint, score) for score in scores}
        cohorts = {split: self._cohort(split, cases) for split in SCORED if self.subjects[split]}
        return Diagnosis(synthetic=synthetic, cohorts=cohorts, fitted=self._fitted)

    def _scores(self, subjects: list[Subject]) -> list[str]:
        read = dict.fromkeys(name for subject in subjects for name in subject.scores)
        return [*self.measured, *(n for n in self._reader_scores() if n in read)]

    def _reader_scores(self) -> list[str]:
        return [READERS + name for name in self.protocol.indices]

    def _sample(self, split: str, endpoint: str, *scores: str) -> Sample:
        return Sample.of(self.subjects[split], self.protocol.endpoints[endpoint], *scores)

    def _fit(self, endpoint: str, score: str) -> list[Cutoff]:
        for split in FITTING:
            sample = self._sample(split, endpoint, score)
            if min(sample.counts) >= self.targets.fewest:
                break
        else:
            return []
        data = sample.values(score), sample.truth
        # Noise alone gives a cutoff that looks good on the patients who chose it.
        if roc.auc(*data).low <= 0.5:
            return []
        thresholds = cutoffs.fit(*data, self.targets)
        intervals = cutoffs.bootstrap(*data, self.targets)
        return [
            Cutoff(
                name=rule,
                threshold=threshold,
                interval=tuple(interval),
                fitted_on=split,
                fitted_patients=len(sample.truth),
            )
            for rule, threshold, interval in zip(RULES, thresholds, intervals, strict=True)
        ]

    def _cohort(self, split: str, cases: list[EchoCase]) -> EchoCohort:
        subjects = self.subjects[split]
        scores = self._scores(subjects)
        days = [abs(gap) for subject in subjects if (gap := subject.case.finding.days) is not None]
        endpoints = {
            endpoint: Endpoint(
                scores={score: self._accuracy(split, endpoint, score) for score in scores},
                comparisons=list(self._comparisons(split, endpoint, scores)),
            )
            for endpoint in self.protocol.endpoints
        }
        return EchoCohort(
            films=sum(case.split == split for case in cases),
            patients=len(subjects),
            dated=len(days),
            median_days=median(days) if days else None,
            most_days=max(days, default=None),
            endpoints=endpoints,
        )

    def _accuracy(self, split: str, endpoint: str, score: str) -> Accuracy:
        sample = self._sample(split, endpoint, score)
        positives, negatives = sample.counts
        known = self._sample(split, endpoint).subjects
        counts = Accuracy(
            positives=positives, negatives=negatives, no_number=len(known) - len(sample.truth)
        )
        if min(sample.counts) < MIN_TO_SCORE:
            message = f"Too few to judge: it takes {MIN_TO_SCORE} patients of each class."
            return counts.model_copy(update={"message": message})
        calls = list(self._calls(split, endpoint, score, sample))
        youden = next((both for cutoff, both in calls if cutoff.name == "youden"), None)
        unfitted = (
            f"No cutoff was fitted: it takes {self.targets.fewest} external or validation "
            "patients of each class, and an AUC on them that is clearly above chance."
        )
        results = {
            "auc": roc.auc(sample.values(score), sample.truth),
            "cutoffs": [
                cutoff.model_copy(update={"table": cutoffs.score(*both, sample.truth)})
                for cutoff, both in calls
            ],
            "subgroups": list(_subgroups(sample, score, youden)),
            "message": unfitted if youden is None else None,
        }
        return counts.model_copy(update=results)

    def _calls(
        self, split: str, endpoint: str, score: str, sample: Sample
    ) -> Iterator[tuple[Cutoff, Calls]]:
        values = sample.values(score)
        fitted = self._fitted[endpoint][score]
        fair = plain = [values > cutoff.threshold for cutoff in fitted]
        if fitted and fitted[0].fitted_on == split:
            fair = list(cutoffs.cross_validated(values, sample.truth, self.targets))
        yield from zip(fitted, zip(fair, plain, strict=True), strict=True)
        for fixed in self.protocol.indices[score.removeprefix(READERS)].clinical_cutoffs:
            cutoff = Cutoff(name=fixed.name, threshold=fixed.value, inclusive=fixed.inclusive)
            yield cutoff, (fixed.reached(values),) * 2

    def _comparisons(self, split: str, endpoint: str, scores: list[str]) -> Iterator[Paired]:
        for a, b in combinations(scores, 2):
            sample = self._sample(split, endpoint, a, b)
            if min(sample.counts) >= MIN_TO_SCORE:
                first, second, truth = sample.values(a), sample.values(b), sample.truth
                test = roc.compare(first, second, truth)
                gap = roc.auc(first, truth).auc - roc.auc(second, truth).auc
                yield Paired(a=a, b=b, patients=len(truth), difference=gap, z=test.z, p=test.p)


def _subgroups(sample: Sample, score: str, youden: Calls | None) -> Iterator[Subgroup]:
    for by, name, within in sample.groups():
        truth = sample.truth[within]
        enough = min(truth.sum(), (~truth).sum()) >= MIN_TO_SCORE
        yield Subgroup(
            by=by,
            name=name,
            positives=int(truth.sum()),
            negatives=int((~truth).sum()),
            auc=roc.auc(sample.values(score)[within], truth) if enough else None,
            youden=cutoffs.score(youden[0][within], youden[1][within], truth)
            if enough and youden
            else None,
        )


def released_cutoffs(diagnosis: Diagnosis, protocol: Protocol) -> dict[str, list[EchoCutoff]]:
    """Pick the fitted cutoffs of the indices that mean the same on any clinic's film."""
    released: dict[str, list[EchoCutoff]] = {}
    for endpoint, scores in diagnosis.fitted.items():
        for name in filter(protocol.is_scale_free, protocol.indices):
            for rule, fit in zip(RULES, scores.get(name, []), strict=False):
                cutoff = EchoCutoff(
                    endpoint=endpoint, rule=rule, value=fit.threshold, patients=fit.fitted_patients
                )
                released.setdefault(name, []).append(cutoff)
    return released
