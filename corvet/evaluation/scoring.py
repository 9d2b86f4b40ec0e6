"""Compare predictions with labels: fit on validation, then score each split."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from corvet.audit.verdict import Verdict
from corvet.domain.cases import Case, HeldOut
from corvet.domain.label import Label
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

    def first_films(self) -> Outcomes:
        first = {outcome.case.patient: outcome for outcome in reversed(self.outcomes)}
        return Outcomes(self.protocol, list(first.values()))

    def independent(self) -> Outcomes:
        """Keep one answered film for each patient, since the intervals assume independent cases."""
        return self.answered().first_films()

    @property
    def predictions(self) -> list[Prediction]:
        return [outcome.prediction for outcome in self.outcomes]

    @property
    def labels(self) -> list[Label]:
        return [outcome.case.label for outcome in self.outcomes]

    @property
    def model(self) -> Floats:
        return np.array([answer.indices[self.protocol.main_index] for answer in self.predictions])

    @property
    def readers(self) -> Floats:
        return np.array([label.indices[self.protocol.main_index] for label in self.labels])

    @property
    def errors(self) -> Floats:
        return np.abs(self.model - self.readers)

    def positive(self, classes: Classes) -> np.ndarray:
        return classes.boundaries[-1].reached(self.readers)


def by_split(outcomes: list[Outcome], protocol: Protocol) -> dict[str, Outcomes]:
    """Group the undisputed outcomes by split. If test has disputed ones, also give it whole."""
    settled = [outcome for outcome in outcomes if not outcome.case.label.disputed]
    splits = {
        split: [outcome for outcome in settled if outcome.case.split == split]
        for split in ("test", "val", "external")
    }
    whole_test = [outcome for outcome in outcomes if outcome.case.split == "test"]
    if len(whole_test) > len(splits["test"]):
        splits["test_with_disputed"] = whole_test
    return {name: Outcomes(protocol, members) for name, members in splits.items() if members}


def evaluate(
    splits: dict[str, Outcomes],
    protocol: Protocol,
    held_out: HeldOut,
    *,
    audit: Verdict,
    interval: ErrorInterval | None,
    synthetic: bool,
) -> Evaluation:
    fitting = splits.get("val", Outcomes(protocol, [])).independent()
    threshold, notes = _fit_cutoff(fitting)
    if "test" not in splits:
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
            name: score(scored) if name == "val" else score(scored, interval, threshold)
            for name, scored in splits.items()
        },
        headline=next(iter(splits), None),
        notes=notes,
        images=held_out.images,
    )


def intervals(splits: dict[str, Outcomes], level: float) -> dict[str, ErrorInterval]:
    """Fit the main index's interval, and those of the indices that are free of a film's scale."""
    if "val" not in splits:
        return {}
    validation = splits["val"].independent()
    protocol = validation.protocol
    names = [protocol.main_index, *filter(protocol.is_scale_free, protocol.indices)]
    fitted = {}
    for name in dict.fromkeys(names):
        given = [outcome for outcome in validation.outcomes if name in outcome.prediction.indices]
        if given:
            model = np.array([outcome.prediction.indices[name] for outcome in given])
            readers = np.array([outcome.case.label.indices[name] for outcome in given])
            half_width = error_bound(model - readers, level)
            fitted[name] = ErrorInterval(level=level, half_width=half_width, patients=len(given))
    return fitted


def _fit_cutoff(validation: Outcomes) -> tuple[float | None, list[str]]:
    patients = len(validation.outcomes)
    if not patients:
        return None, ["No validation patient was measured: there is no interval or cutoff."]
    notes = []
    cutoff = None
    if patients < FEW_PATIENTS:
        notes.append(
            f"Only {patients} validation patients fitted the interval and the cutoff, "
            "so the interval is widened and the cutoff is rough."
        )
    if classes := validation.protocol.main.classes:
        try:
            if not (cutoff := roc.youden(validation.model, validation.positive(classes))):
                notes.append("No cutoff beats chance on validation.")
        except CorvetError as error:
            notes.append(f"No cutoff was fitted on validation. {error}")
    return cutoff.threshold if cutoff else None, notes


def score(
    scored: Outcomes, interval: ErrorInterval | None = None, threshold: float | None = None
) -> Scores:
    answered = scored.answered()
    figures = _point_figures(scored) if scored.protocol.landmarks else _outline_figures(scored)
    if answered.outcomes:
        errors, signed = answered.errors, answered.model - answered.readers
        worst = {answered.outcomes[n].case.image: signed[n] for n in np.argsort(-errors)[:WORST]}
        figures |= {"mae": errors.mean(), "mae_interval": _mae_interval(answered), "worst": worst}
        if len(errors) > 1:
            figures["agreement"] = bland_altman(answered.readers, answered.model)
        if interval:
            figures["coverage"] = np.mean(errors <= interval.half_width)
        if classes := scored.protocol.main.classes:
            figures |= _class_figures(answered, classes, threshold)
    flags: Counter[str] = Counter()
    for outcome in scored.outcomes:
        flags.update(outcome.prediction.flags)
        if not outcome.prediction.flags and not scored.measured(outcome):
            flags.update(outcome.prediction.region_flags)
    return Scores(
        subgroups=list(_subgroups(scored)),
        flags=flags,
        images=len(scored.outcomes),
        patients=len({outcome.case.patient for outcome in scored.outcomes}),
        refused=len(scored.outcomes) - len(answered.outcomes),
        **figures,
    )


def _mae_interval(answered: Outcomes) -> tuple[float, float] | None:
    patients = [outcome.case.patient for outcome in answered.outcomes]
    if len(set(patients)) < MIN_TO_RESAMPLE:
        return None
    return mean_by_patient(answered.errors, patients, 0.95)


def _subgroups(scored: Outcomes) -> Iterator[SubgroupScores]:
    first = scored.first_films()
    cases = [outcome.case for outcome in first.outcomes]
    more = {"site": [case.site for case in cases]}
    if classes := scored.protocol.main.classes:
        more["class"] = [classes.names[n] for n in classes.number(first.readers)]
    for by, name, within in groups([case.traits for case in cases], **more):
        answered = Outcomes(scored.protocol, list(compress(first.outcomes, within))).answered()
        errors = answered.errors
        yield SubgroupScores(
            by=by,
            name=name,
            patients=within.sum(),
            refused=within.sum() - len(errors),
            mae=float(errors.mean()) if len(errors) else None,
            interval=_mae_interval(answered),
        )


def _outline_figures(scored: Outcomes) -> dict[str, Any]:
    pairs = list(zip(scored.predictions, scored.labels, strict=True))
    answered = list(compress(pairs, map(scored.measured, scored.outcomes)))
    protocol = scored.protocol
    return {"regions": region_figures(pairs, protocol), "sizes": size_figures(answered, protocol)}


def _point_figures(scored: Outcomes) -> dict[str, Any]:
    figures = _point_errors(scored) if scored.predictions[0].points else {}
    return figures | {"benchmark": benchmark(scored.predictions, scored.readers, scored.protocol)}


def _point_errors(scored: Outcomes) -> dict[str, Any]:
    protocol = scored.protocol
    labels = np.array([in_order(label.points, protocol) for label in scored.labels])
    guesses = np.array([in_order(answer.points, protocol) for answer in scored.predictions])
    pixels = np.linalg.norm(guesses - labels, axis=2)
    units = pixels / [[max(protocol.unit(points), 1.0)] for points in labels]
    return {
        "point_error_px": pixels.mean(),
        "point_error_units": units.mean(),
        "landmark_errors_units": dict(zip(protocol.landmarks, units.mean(axis=0), strict=True)),
    }


def _class_figures(answered: Outcomes, classes: Classes, threshold: float | None) -> dict[str, Any]:
    confusion = np.zeros((len(classes.names),) * 2, dtype=int)
    np.add.at(confusion, (classes.number(answered.readers), classes.number(answered.model)), 1)
    figures = {"confusion": confusion.tolist(), "accuracy": confusion.trace() / confusion.sum()}
    patients = answered.independent()
    scores, positive = patients.model, patients.positive(classes)
    if threshold is not None:
        figures["cutoff"] = roc.score_cutoff(scores, positive, threshold)
    try:
        figures["auc"] = roc.auc(scores, positive)
    except CorvetError as error:
        figures["notes"] = [str(error)]
    return figures
