import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from corvet.domain.cases import EchoCase
from corvet.domain.echo import Finding
from corvet.evaluation.against_echo import Analysis, released_cutoffs
from corvet.evaluation.subjects import subjects
from corvet.inference.prediction import Prediction
from corvet.io.protocols.load import load_protocol
from corvet.stats import cutoffs, roc

VHS = load_protocol("vhs")


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(cutoffs, "RESAMPLES", 50)


def films(split, count, *, shift=0.0, patient=None, days=0, **finding):
    """Every other dog is enlarged, and reads about 1.5 higher."""
    random, scored = np.random.default_rng([count, len(split)]), []
    for n in range(count):
        values = {"la_ao": 1.6, "lviddn": 1.7} if n % 2 else {"la_ao": 1.59, "lviddn": 1.9}
        vhs = random.normal(10 + shift + 1.5 * (n % 2))
        case = EchoCase(
            image=f"{split}{n}-{days}",
            patient=patient or f"{split}{n}",
            split=split,
            site="s1" if n < 40 else "s2",
            finding=Finding(**{"values": values, "days": days, **finding}),
            readers={"vhs": vhs + random.normal(0, 0.3)},
        )
        scored.append((case, {"vhs": vhs, "ahvi3": vhs**3 / 6, "ahvi": 1000 * vhs}))
    return scored


def analyse(scored, target=0.9):
    cases = [case for case, _ in scored]
    predictions = {case.image: Prediction(indices=indices) for case, indices in scored}
    grouped = subjects(cases, predictions, VHS)
    analysis = Analysis(grouped, VHS, list(VHS.indices), cutoffs.Targets(target, 0.9))
    return analysis.run(cases, synthetic=False)


def scores_of(scored):
    return np.array([indices["vhs"] for _, indices in scored]), np.arange(len(scored)) % 2 == 1


def test_test_patients_score_the_cutoff_that_validation_chose():
    val, test = films("val", 60), films("test", 80, shift=1)
    results = analyse(val + test).cohorts["test"].endpoints["both"]
    (scores, truth), accuracy = scores_of(test), results.scores["vhs"]
    threshold, by_name = (
        roc.youden(*scores_of(val)).threshold,
        {c.name: c for c in accuracy.cutoffs},
    )
    assert list(results.scores) == ["vhs", "ahvi3", "ahvi", "readers_vhs"]
    assert accuracy.auc.auc == pytest.approx(roc_auc_score(truth, scores))
    assert (by_name["youden"].threshold, by_name["youden"].fitted_on) == (threshold, "val")
    assert by_name["youden"].table.false_positives == np.sum(scores[~truth] > threshold)
    assert by_name["without_echo"].table.true_positives == np.sum(scores[truth] >= 11.5)
    same, *_ = results.comparisons  # one is a rising function of the other
    assert (same.b, same.difference, same.p, len(results.comparisons)) == ("ahvi3", 0, 1, 6)


def test_an_external_cohort_fits_the_released_cutoffs_and_is_cross_validated():
    external = films("external", 90)
    diagnosis, (scores, truth) = analyse(external + films("val", 60)), scores_of(external)
    youden = diagnosis.cohorts["external"].endpoints["both"].scores["vhs"].cutoffs[0]
    assert youden.threshold == roc.youden(scores, truth).threshold
    assert youden.table != roc.score_cutoff(scores, truth, youden.threshold)
    released = released_cutoffs(diagnosis, VHS)
    assert list(released) == ["vhs", "ahvi3"]  # the paper's form depends on the framing
    assert (released["vhs"][0].name, released["vhs"][0].value) == ("both_youden", youden.threshold)


def test_too_few_of_a_class_gives_a_message_and_no_number():
    endpoints = analyse(films("test", 30)).cohorts["test"].endpoints
    everyone, unfitted = endpoints["ventricular"].scores["vhs"], endpoints["both"].scores["vhs"]
    assert (everyone.negatives, everyone.auc, everyone.cutoffs) == (0, None, [])
    assert "Too few" in everyone.message
    assert [cutoff.fitted_on for cutoff in unfitted.cutoffs] == [None, None]
    assert "No cutoff was fitted" in unfitted.message


def test_an_index_that_tells_nothing_releases_no_cutoff():
    flat = [(case, dict.fromkeys(indices, 10.0)) for case, indices in films("external", 60)]
    assert released_cutoffs(analyse(flat), VHS) == {}


def test_a_patient_counts_once_by_the_film_nearest_an_echo():
    refused = [(case, {}) for case, _ in films("test", 1, patient="rex", days=-2)]
    cohort = analyse(films("test", 9, patient="rex", days=20) + refused).cohorts["test"]
    assert (cohort.films, cohort.patients, cohort.most_days) == (10, 1, 2)
    assert cohort.endpoints["both"].scores["vhs"].no_number == 1


def test_an_endpoint_needs_each_of_its_values():
    endpoints = analyse(films("test", 8, values={"la_ao": 1.2})).cohorts["test"].endpoints
    assert [endpoints[name].scores["vhs"].negatives for name in ("atrial", "both")] == [8, 0]


def test_subgroups_and_rare_breeds():
    scored = films("test", 46, breed="pug", weight_kg=8) + films("test", 2, breed="rare", days=1)
    scored[-2:] = [(c.model_copy(update={"patient": c.image}), i) for c, i in scored[-2:]]
    groups = analyse(scored).cohorts["test"].endpoints["both"].scores["vhs"].subgroups
    assert [(group.name, group.positives, bool(group.auc)) for group in groups] == [
        ("pooled", 1, False),
        ("pug", 23, True),
        ("under 15 kg", 23, True),
        ("s1", 21, True),
        ("s2", 3, False),
    ]


def test_no_cutoff_promises_more_than_its_patients_can_show():
    scored = films("external", 60)
    assert [bool(analyse(scored, t).fitted["both"]["vhs"]) for t in (0.96, 0.98)] == [True, False]
