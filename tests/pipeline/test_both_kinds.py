"""A synthetic study with landmarks, regions and an echo cohort, through to `predict`."""

import csv
import json

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from corvet.study.create import create_study
from corvet.synthetic.cohort import write_cohort
from support import ROUGH, UNTRAINED, Bench, corvet, reads_table, set_params


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("both")
    bench, taught, echo = Bench(create_study(home / "study").root), home / "taught", home / "echo"
    reads = [(name, "ana", one) for name, one in write_cohort(taught, count=40).items()]
    write_cohort(echo, count=70, seed=2)
    set_params(
        bench.root,
        prelabel=UNTRAINED,
        prelabel_regions=UNTRAINED | {"preset": "masks"},
        train=ROUGH,
        train_regions=ROUGH,
    )
    labels = taught / "masks", reads_table(taught / "reads.csv", reads)
    bench.add(taught / "images", *labels, reader="ana", split="train")
    bench.add(echo / "images", echo / "echo.csv", split="external")
    bench.run("prelabel", "agreement", "gate", "split", "train", "train_regions", "evaluate")
    return home


@pytest.fixture(scope="module")
def answers(home):
    model = ("--model", home / "study" / "models" / "release")
    done = corvet(
        home, "predict", home / "echo" / "images", *model, "--json", "--out", home / "out"
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_one_model_gives_both_indices_and_writes_masks(home, answers):
    both = [one for one in answers if {"vhs", "ahvi3", "ahvi"} <= one["indices"].keys()]
    assert len(both) > len(answers) / 2
    for one in both:
        area, height, t4 = map(one["measurements"].get, "ALT")
        assert one["indices"]["ahvi3"] == pytest.approx(area * height / t4**3)
    overlaps = []
    for path in (home / "echo" / "masks" / "heart").iterdir():
        a, b = (np.array(Image.open(p)) > 0 for p in (path, home / "out/masks/heart" / path.name))
        overlaps.append(2 * np.sum(a & b) / (a.sum() + b.sum()))
    assert np.median(overlaps) > 0.93


def test_the_released_auc_is_that_of_predicts_own_answers(home, answers):
    rows = csv.DictReader((home / "echo" / "echo.csv").read_text("utf-8-sig").splitlines())
    atrial = [float(row["la_ao"]) >= 1.6 for row in rows]
    diagnosis = json.loads((home / "study/models/release/diagnosis.json").read_text())
    scores = diagnosis["cohorts"]["external"]["endpoints"]["atrial"]["scores"]
    for name in ("vhs", "ahvi3"):
        found = [(t, a["indices"].get(name)) for t, a in zip(atrial, answers, strict=True)]
        wanted = roc_auc_score(*zip(*(pair for pair in found if pair[1]), strict=True))
        assert scores[name]["auc"]["auc"] == pytest.approx(wanted)
    assert "Against echocardiography" in (home / "study/reports/evaluation/report.html").read_text()


def test_predict_applies_the_fitted_cutoffs_to_scale_free_indices_alone(home, answers):
    fitted = json.loads((home / "study/models/release/diagnosis.json").read_text())["fitted"]
    threshold = fitted["atrial"]["vhs"][0]["threshold"]
    for one in (one for one in answers if "vhs" in one["indices"]):
        assert one["cutoffs_reached"]["vhs"]["atrial_youden"] == (one["indices"]["vhs"] > threshold)
        assert "ahvi" not in one["cutoffs_reached"]
