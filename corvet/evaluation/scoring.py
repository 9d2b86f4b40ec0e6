"""Compare predictions with labels: fit on validation, then score each cohort."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from corvet.audit.verdict import Verdict
from corvet.domain.cases import Case, HeldOut
from corvet.domain.protocol import Classes, Protocol
from corvet.domain.read import in_order
from corvet.errors import CorvetError
from corvet.evaluation.benchmark import benchmark
from corvet.evaluation.groups import groups
from corvet.evaluation.outlines import region_figures, size_figures
from corvet.evaluation.results import Evaluation, Scores, SubgroupScores
from corvet.inference.calibration import ErrorInterval
from corvet.inference.prediction import Prediction
from corvet.stats import roc
from corvet.stats.agreement import bland_altman
from corvet.stats.bootstrap import mean_by_patient
from corvet.stats.intervals import error_bound
from corvet.util.arrays import Floats

FEW_PATIENTS, MIN_TO_RESAMPLE = 30, 5
WORST = 3


@dataclass(frozen=True)
class Outcome:
    case: Case
    prediction: Prediction


@dataclass(frozen=True)
class Outcomes:
    protocol: Protocol
    outcomes: list[Outcome]

    def measured(self, outcome: Outcome) -> bool:
        return self.protocol.main_index in outcome.prediction.indices

    def answered(self) -> Outcomes:
        return Outcomes(self.protocol, list(filter(self.measured, self.outcomes)))

    def independent(self) -> Outcomes:
        """One answered film a patient, since the intervals take cases to be independent."""
        first = {one.case.patient: one for one in reversed(self.answered().outcomes)}
        return Outcomes(self.protocol, list(first.values()))

    @property
    def model(self) -> Floats:
        return np.array([one.prediction.indices[self.protocol.main_index] for one in self.outcomes])

    @property
    def readers(self) -> Floats:
        return np.array([one.case.label.indices[self.protocol.main_index] for one in self.outcomes])

    def positive(self, classes: Classes) -> np.ndarray:
        return classes.boundaries[-1].reached(self.readers)


def cohorts(outcomes: list[Outcome], protocol: Protocol) -> dict[str, Outcomes]:
    """Each split without its disputed labels, and test with them too, where it has any."""
    settled = [one for one in outcomes if not one.case.label.disputed]
    found = {
        split: [one for one in settled if one.case.split == split]
        for split in ("test", "val", "external")
    }
    if len(every := [one for one in outcomes if one.case.split == "test"]) > len(found["test"]):
        found["test_with_disputed"] = every
    return {name: Outcomes(protocol, members) for name, members in found.items() if members}


def evaluate(
    found: dict[str, Outcomes],
    protocol: Protocol,
    held_out: HeldOut,
    *,
    audit: Verdict,
    level: float,
    synthetic: bool,
) -> Evaluation:
    fitting = found.get("val", Outcomes(protocol, [])).independent()
    interval = intervals(found, level).get(protocol.main_index)
    threshold, notes = _fit_cutoff(fitting)
    if "test" not in found:
        notes.insert(0, "There are no test labels, so these are not test figures.")
    if held_out.linked:
        notes.append(f"{held_out.linked} images are left out: their patient is in two splits.")
    if held_out.assisted:
        notes.append(
            f"{held_out.assisted} test or external images are left out, because all of their "
            "reads began from a pre-label."
        )
    if held_out.starter_learnt:
        notes.append(
            f"{held_out.starter_learnt} images are left out, because the starter model has "
            "learnt from their patients."
        )
    return Evaluation(
        synthetic=synthetic or held_out.synthetic,
        index=protocol.main_index,
        audit=audit,
        interval=interval,
        youden_threshold=threshold,
        cohorts={
            name: score(cohort) if name == "val" else score(cohort, interval, threshold)
            for name, cohort in found.items()
        },
        headline=next(iter(found), None),
        notes=notes,
        images=held_out.images,
    )


def intervals(found: dict[str, Outcomes], level: float) -> dict[str, ErrorInterval]:
    """Of the main index, and of each other that means the same on any clinic's film."""
    if "val" not in found or not (each := found["val"].independent().outcomes):
        return {}
    protocol, fitted = found["val"].protocol, {}
    for name in dict.fromkeys(
        [protocol.main_index, *filter(protocol.is_scale_free, protocol.indices)]
    ):
        given = [one for one in each if name in one.prediction.indices]
        errors = [one.prediction.indices[name] - one.case.label.indices[name] for one in given]
        if errors:
            half_width = error_bound(np.array(errors), level)
            fitted[name] = ErrorInterval(level=level, half_width=half_width, patients=len(errors))
    return fitted


def _fit_cutoff(cohort: Outcomes) -> tuple[float | None, list[str]]:
    patients = len(cohort.outcomes)
    if not patients:
        return None, ["No validation patient was measured: there is no interval or cutoff."]
    notes, cutoff = [], None
    if patients < FEW_PATIENTS:
        notes.append(
            f"Only {patients} validation patients fitted the interval and the cutoff, "
            "so the interval is widened and the cutoff is rough."
        )
    if classes := cohort.protocol.main.classes:
        try:
            if not (cutoff := roc.youden(cohort.model, cohort.positive(classes))):
                notes.append("No cutoff beats chance on validation.")
        except CorvetError as error:
            notes.append(f"No cutoff was fitted on validation. {error}")
    return cutoff.threshold if cutoff else None, notes


def score(
    cohort: Outcomes, interval: ErrorInterval | None = None, threshold: float | None = None
) -> Scores:
    answered = cohort.answered()
    figures = _point_figures(cohort) if cohort.protocol.landmarks else _outline_figures(cohort)
    if answered.outcomes:
        errors = np.abs(answered.model - answered.readers)
        figures |= {"mae": errors.mean(), "mae_interval": _mae_interval(answered)}
        signed, worst = answered.model - answered.readers, np.argsort(-errors)[:WORST]
        figures["worst"] = {answered.outcomes[n].case.image: signed[n] for n in worst}
        if len(errors) > 1:
            figures["agreement"] = bland_altman(answered.readers, answered.model)
        if interval:
            figures["coverage"] = np.mean(errors <= interval.half_width)
        if classes := cohort.protocol.main.classes:
            figures |= _class_figures(answered, classes, threshold)
    flags = (
        f
        for one in cohort.outcomes
        for f in one.prediction.flags or one.prediction.region_flags * (not cohort.measured(one))
    )
    return Scores(
        subgroups=list(_subgroups(cohort)),
        flags=Counter(flags),
        images=len(cohort.outcomes),
        patients=len({one.case.patient for one in cohort.outcomes}),
        refused=len(cohort.outcomes) - len(answered.outcomes),
        **figures,
    )


def _mae_interval(answered: Outcomes) -> tuple[float, float] | None:
    patients = [one.case.patient for one in answered.outcomes]
    if len(set(patients)) < MIN_TO_RESAMPLE:
        return None
    return mean_by_patient(np.abs(answered.model - answered.readers), patients, 0.95)


def _subgroups(cohort: Outcomes) -> Iterator[SubgroupScores]:
    each = list({one.case.patient: one for one in reversed(cohort.outcomes)}.values())
    more = {"site": [one.case.site for one in each]}
    if classes := cohort.protocol.main.classes:
        more["class"] = [
            classes.names[n] for n in classes.number(Outcomes(cohort.protocol, each).readers)
        ]
    for by, name, within in groups([one.case.traits for one in each], **more):
        answered = Outcomes(cohort.protocol, list(compress(each, within))).answered()
        errors = np.abs(answered.model - answered.readers)
        yield SubgroupScores(
            by=by,
            name=name,
            patients=within.sum(),
            refused=within.sum() - len(errors),
            mae=float(errors.mean()) if len(errors) else None,
            interval=_mae_interval(answered),
        )


def _outline_figures(cohort: Outcomes) -> dict[str, Any]:
    every, answered = (
        [(one.prediction, one.case.label) for one in group.outcomes]
        for group in (cohort, cohort.answered())
    )
    protocol = cohort.protocol
    return {"regions": region_figures(every, protocol), "sizes": size_figures(answered, protocol)}


def _point_figures(cohort: Outcomes) -> dict[str, Any]:
    predictions = [one.prediction for one in cohort.outcomes]
    figures = _point_errors(cohort) if predictions[0].points else {}
    return figures | {"benchmark": benchmark(predictions, cohort.readers, cohort.protocol)}


def _point_errors(cohort: Outcomes) -> dict[str, Any]:
    protocol = cohort.protocol
    labels = np.array([in_order(one.case.label.points, protocol) for one in cohort.outcomes])
    guesses = np.array([in_order(one.prediction.points, protocol) for one in cohort.outcomes])
    pixels = np.linalg.norm(guesses - labels, axis=2)
    units = pixels / [[max(protocol.unit(points), 1.0)] for points in labels]
    return {
        "point_error_px": pixels.mean(),
        "point_error_units": units.mean(),
        "landmark_errors_units": dict(zip(protocol.landmarks, units.mean(axis=0), strict=True)),
    }


def _class_figures(cohort: Outcomes, classes: Classes, threshold: float | None) -> dict[str, Any]:
    confusion = np.zeros((len(classes.names),) * 2, dtype=int)
    np.add.at(confusion, (classes.number(cohort.readers), classes.number(cohort.model)), 1)
    figures = {"confusion": confusion.tolist(), "accuracy": confusion.trace() / confusion.sum()}
    patients = cohort.independent()
    scores, positive = patients.model, patients.positive(classes)
    if threshold is not None:
        figures["cutoff"] = roc.score_cutoff(scores, positive, threshold)
    try:
        figures["auc"] = roc.auc(scores, positive)
    except CorvetError as error:
        figures["notes"] = [str(error)]
    return figures
