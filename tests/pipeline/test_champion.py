"""Promotion, rollback, serving and drift, on the released study."""

import json
import shutil
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import cv2
import httpx
import pytest

from corvet.errors import CorvetError
from corvet.evaluation.drift import check_drift
from corvet.registry.promotion import promote, review
from corvet.registry.versions import find_version
from corvet.status.state import why_outdated
from corvet.study.folder import Study
from corvet.synthetic.cohort import write_cohort
from running import SECRET, address, predictions, query, server, stages_run, started
from support import LENIENT, UNTRAINED, Bench, corvet, dicom, noise, set_params, state


@pytest.fixture
def dog(released, home):
    return home / SECRET / "images" / "synthetic-0001.png"


def test_a_failed_check_needs_a_recorded_waiver(copy, dog):
    set_params(copy, promote=LENIENT | {"max_bias": 1e-6})
    assert "--waive bias --reason" in corvet(copy, "promote", check=False).stderr
    study = Study(copy)
    with pytest.raises(CorvetError, match="recorded with its reason"):
        promote(
            study,
            review(study, "1", outdated=why_outdated(study)),
            waive={"bias"},
            reason=" ",
            approver="ana",
        )
    assert "No model has been promoted" in corvet(copy, "predict", dog, check=False).stderr
    corvet(copy, "promote", "--waive", "bias", "--reason", "a trial", "--by", "ana")
    tags = dict(query(copy / "mlflow.db", "SELECT key, value FROM model_version_tags"))
    assert (tags["approved_by"], tags["waived_checks"]) == ("ana", "bias")
    assert state(copy)["next"][0] == "Version 1 of corvet is the champion."
    assert "first champion" in corvet(copy, "rollback", check=False).stderr


def test_the_worse_is_refused_and_the_server_follows_each_change(copy, dog):
    set_params(copy, promote=LENIENT)
    corvet(copy, "promote")
    set_params(copy, train=UNTRAINED)
    stages_run(copy)
    study = Study(copy)
    worse, again = (
        review(study, "2", outdated=why_outdated(study)),
        review(study, "2", outdated=why_outdated(study)),
    )
    assert "champion" in worse.failed
    with started("corvet", "-C", copy, "serve", "--port", 0) as process:
        url = f"{address(process)}/predict"

        def answer():
            return httpx.post(url, content=dog.read_bytes(), timeout=60).json()

        first = answer()
        assert (first["version"], first["indices"]) == (1, predictions(copy, dog)[0]["indices"])

        def force(found):
            promote(study, found, waive=set(found.failed), reason="a trial", approver="ana")

        with ThreadPoolExecutor() as pool:
            errors = [job.exception() for job in [pool.submit(force, r) for r in (worse, again)]]
        assert sorted(str(error)[:15] for error in errors) == ["None", "Someone changed"]
        assert (answer()["version"], answer()["points"] == first["points"]) == (2, False)
        better = review(study, "1", outdated=why_outdated(study))
        assert (better.failed, "champion" in [check.name for check in better.checks]) == ([], True)
        corvet(copy, "rollback", "--reason", "it is worse")
        assert answer() == first
    assert find_version(study, "2").tags["rollback_reason"] == "it is worse"
    (paired,) = json.loads(corvet(copy, "models", "2", "champion", "--json").stdout)["paired"]
    assert paired["difference"][0] > 0
    assert "champion synthetic" in corvet(copy, "models").stdout


def test_the_server_refuses_what_is_past_its_limits_and_shows_a_page(released, dog, tmp_path):
    options = "--model", released / "models" / "release", "--port", 0, "--max-mb", 1, "--rate", 6
    cat = dicom(tmp_path / "cat", noise(0), PatientSpeciesDescription="<b>cat").read_bytes()
    with (
        started("corvet", "serve", *options, env={"CORVET_PASSWORD": "x"}) as process,
        httpx.Client(base_url=address(process), auth=("corvet", "x"), timeout=60) as client,
    ):
        assert client.get("/", auth=("corvet", "y")).status_code == 401
        assert 'type="file"' in client.get("/").text
        page = client.post("/page", files={"file": dog.read_bytes()}, data={"breed": "PUG"}).text
        assert all(one in page for one in ("11.25", "90% interval", "data:image/jpeg"))
        page = client.post("/page", content=cat).text
        assert ("&lt;b&gt;cat" in page, "not measured" in page) == (True, True)
        assert client.post("/predict", headers={"sec-fetch-site": "cross-site"}).status_code == 403
        assert client.post("/predict", content=bytes(1_000_001)).status_code == 413
        codes = [client.post("/predict", content=b"junk").status_code for _ in range(8)]
        assert (codes[0], codes[-1]) == (422, 429)


def test_a_version_has_its_documents_and_they_take_later_answers(copy, tmp_path):
    set_params(copy, card={"intended_use": "<i>Teaching"})
    assert stages_run(copy) == ["register"]
    corvet(copy, "models", "1", "--out", tmp_path / "out")
    card = (tmp_path / "out" / "documents" / "model_card.html").read_text()
    lock = (copy / "dvc.lock").read_text()
    assert ("&lt;i&gt;Teaching" in card, card.count("Unanswered")) == (True, 3)
    assert ("Fixed beforehand" in card, card.split("<code>")[2][:32] in lock) == (True, True)
    assert "Flow of images" in (tmp_path / "out" / "documents" / "data_sheet.html").read_text()


def test_new_films_are_called_drift_only_when_they_differ(copy, tmp_path):
    bench, names = Bench(copy), list(write_cohort(tmp_path, count=50, seed=7))
    files = [tmp_path / "images" / name for name in names]
    model = shutil.copytree(copy / "models" / "release", tmp_path / "model")
    alike = check_drift(bench.add(*files[:25]).run().study, model)
    assert (alike.images > 25, alike.findings) == (True, [])
    for file in files[25:]:
        cv2.imwrite(file, 255 - cv2.resize(cv2.imread(file), None, fx=0.4, fy=0.4))
    findings = " ".join(check_drift(bench.add(*files[25:]).run().study, model).findings)
    assert ("pixels a side" in findings, "confidence" in findings) == (True, True)


@pytest.mark.slow
def test_mlflows_own_server_answers_as_predict_does(copy, dog):
    set_params(copy, promote=LENIENT)
    corvet(copy, "promote")
    serving = "models", "serve", "-m", "models:/corvet@champion", "--env-manager", "local"
    with server(
        "mlflow", *serving, cwd=copy, env={"MLFLOW_TRACKING_URI": "sqlite:///mlflow.db"}
    ) as url:
        inputs = {"inputs": [b64encode(dog.read_bytes()).decode()]}
        answer = httpx.post(f"{url}/invocations", json=inputs, timeout=60).json()
    assert json.loads(answer["predictions"][0])["indices"] == predictions(copy, dog)[0]["indices"]
    assert not list(copy.glob("mlruns/**/*.pkl"))
