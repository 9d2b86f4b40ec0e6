import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

from corvet.audit.verdict import Verdict
from corvet.domain.cases import Case, HeldOut
from corvet.domain.label import Label
from corvet.domain.read import named
from corvet.evaluation.scoring import Outcome, by_split, evaluate, intervals
from corvet.inference.prediction import Prediction
from corvet.io.protocols.load import load_protocol
from support import points_with

VHS = load_protocol("vhs").only("points")


def outcome(split, patient, reader, model, *, disputed=False):
    points = points_with(reader)
    label = Label(points=named(points, VHS), indices={"vhs": reader}, readers=[], disputed=disputed)
    prediction = Prediction(
        points=named(points + np.array([3, 4]), VHS),
        indices={} if model is None else {"vhs": model},
        flags=["unstable"] * (model is None),
    )
    return Outcome(
        Case(image="i", patient=f"{split}{patient}", split=split, label=label), prediction
    )


def run(outcomes):
    splits = by_split(outcomes, VHS)
    interval = intervals(splits, 0.9).get("vhs")
    return evaluate(splits, VHS, HeldOut(), audit=Verdict(), interval=interval, synthetic=False)


VALIDATION = [outcome("val", n, vhs, vhs - 0.5) for n, vhs in enumerate([9, 9.8, 10.2, 11] * 4)]


def test_figures_match_independent_ones():
    random = np.random.default_rng(0)
    readers = random.normal(9.6, 1.2, 80)
    model = readers + random.normal(0.2, 0.5, 80)
    tested = [outcome("test", n, *pair) for n, pair in enumerate(zip(readers, model, strict=True))]
    result = run([*VALIDATION, *tested, outcome("test", 99, 10, None)])
    scores, errors = result.cohorts["test"], model - readers
    assert (result.headline, scores.images, scores.refused) == ("test", 81, 1)
    assert scores.mae == pytest.approx(np.abs(errors).mean())
    assert scores.agreement.high == pytest.approx(errors.mean() + 1.96 * errors.std(ddof=1))
    assert (scores.point_error_px, scores.point_error_units) == pytest.approx((5, 0.5))
    classes = [np.digitize(values, [8.2, 10]) for values in (readers, model)]
    assert scores.confusion == confusion_matrix(*classes).tolist()
    assert scores.auc.auc == pytest.approx(roc_auc_score(readers > 10, model))
    # Both come from validation, where the model reads 0.5 low; test would have chosen otherwise.
    assert (result.youden_threshold, result.interval.half_width) == pytest.approx((9.5, 0.5))
    assert scores.cutoff.specificity.value == pytest.approx(np.mean(model[readers <= 10] <= 9.5))
    assert scores.coverage == pytest.approx(np.mean(np.abs(errors) <= 0.5))


def test_without_test_labels_the_cutoff_is_not_scored_on_those_who_chose_it():
    result = run(VALIDATION)
    assert (result.headline, "not test figures" in result.notes[0]) == ("val", True)
    assert (result.cohorts["val"].cutoff, result.cohorts["val"].coverage) == (None, None)


def test_one_patients_many_films_count_once_in_the_interval():
    assert run([outcome("val", 0, 9, 9.1)] * 30).interval.patients == 1


def test_disputed_test_labels_are_scored_both_ways():
    result = run([outcome("test", 0, 9, 9), outcome("test", 1, 9, 11, disputed=True)])
    assert {name: s.mae for name, s in result.cohorts.items()} == {
        "test": 0,
        "test_with_disputed": 1,
    }


def test_too_few_of_a_class_gives_a_message_and_no_number():
    scores = run([outcome("test", n, 9, 9.1) for n in range(5)]).cohorts["test"]
    assert (scores.auc, "0 positive" in scores.notes[0]) == (None, True)


def test_the_papers_figures_count_refused_images_and_match_independent_ones():
    random = np.random.default_rng(1)
    readers = random.normal(9.2, 1.2, 60)
    model = readers + random.normal(0, 0.5, 60)
    outcomes = [outcome("test", n, vhs, None) for n, vhs in enumerate(readers)]
    guessed = [
        Outcome(refused.case, Prediction(points=named(points_with(vhs), VHS), flags=["unstable"]))
        for refused, vhs in zip(outcomes, model, strict=True)
    ]
    metrics, errors = run(guessed).metrics(), np.abs(model - readers)
    assert [metrics[f"test_benchmark_{name}"] for name in ("mse", "mae", "mape")] == pytest.approx(
        [np.mean(errors**2), errors.mean(), np.mean(errors / readers)]
    )
    truth, called = (np.digitize(values, [8.2, 10]) for values in (readers, model))
    assert metrics["test_benchmark_accuracy"] == pytest.approx(np.mean(truth == called))
    closeness = {"small": -model, "normal": -np.abs(model - 9.1), "large": model}
    for n, (name, score) in enumerate(closeness.items()):
        (tn, fp), (fn, tp) = confusion_matrix(truth == n, called == n)
        kinds = ("auc", "precision", "sensitivity", "specificity")
        assert [metrics[f"test_benchmark_{name}_{kind}"] for kind in kinds] == pytest.approx(
            [roc_auc_score(truth == n, score), tp / (tp + fp), tp / (tp + fn), tn / (tn + fp)]
        )


def test_a_classifier_is_scored_on_classes_and_on_nothing_else():
    chances = [(0.7, 0.2, 0.1), (0.1, 0.5, 0.4), (0.2, 0.45, 0.35), (0.0, 0.1, 0.9)]
    outcomes = [
        Outcome(
            outcome("test", n, vhs, None).case,
            Prediction(classes=dict(zip(VHS.main.classes.names, row, strict=True))),
        )
        for n, (vhs, row) in enumerate(zip([8, 9, 11, 11], chances, strict=True))
    ]
    scores = run(outcomes).cohorts["test"]
    assert (scores.benchmark.accuracy, scores.benchmark.classes["large"].auc) == (0.75, 0.75)
    assert (scores.benchmark.mae, scores.mae, scores.point_error_px) == (None, None, None)


def test_each_index_gets_an_interval_from_its_own_errors():
    vlas, outcomes = load_protocol("vlas").only("points"), []
    for n in range(20):
        label = Label(indices={"vhs": 10, "vlas": 2}, readers=[], disputed=False)
        case = Case(image=str(n), patient=str(n), split="val", label=label)
        outcomes.append(Outcome(case, Prediction(indices={"vhs": 10.5, "vlas": 2.25})))
    fitted = intervals(by_split(outcomes, vlas), 0.9)
    assert {name: fit.half_width for name, fit in fitted.items()} == {"vhs": 0.5, "vlas": 0.25}
