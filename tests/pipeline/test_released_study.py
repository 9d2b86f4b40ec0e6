"""What a released study holds, and what makes it stale."""

import csv
import json
import os
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import pydicom
import pytest
from PIL import Image

import corvet as package
from corvet.domain.read import Drawing, named
from corvet.inference.model import Model
from corvet.inference.starter import STARTER_FOLDER
from corvet.io.annotations.labelme import encode
from corvet.io.annotations.sheets import Export
from corvet.io.protocols.load import load_protocol
from corvet.synthetic.dog import draw_dog
from corvet.training.history import History
from corvet.util.files import folder_digest
from running import NUMBER, SECRET, predictions, query, stages_run
from support import command, corvet, dicom, film, reads_table, set_params, state, table

VHS = load_protocol("vhs")


@pytest.mark.slow
def test_dvc_repro_and_corvet_run_write_the_same_lock(released, home):
    assert len(stages_run(home / "twin")) == 10
    assert (home / "twin" / "dvc.lock").read_text() == (released / "dvc.lock").read_text()


def test_prefect_ran_a_task_a_stage(released):
    database = released / ".corvet" / "prefect.db"
    flows = query(database, "SELECT name FROM flow")
    assert sorted(flows) == [("audit",), ("corvet",), ("curate",), ("release",)]
    assert {("train",), ("gate",)} <= set(query(database, "SELECT name FROM task_run"))


def test_a_second_run_does_no_work(copy):
    lock = (copy / "dvc.lock").read_text()
    assert (stages_run(copy), state(copy)["state"]) == ([], "registered")
    assert (copy / "dvc.lock").read_text() == lock


def test_an_evaluation_setting_retrains_nothing_and_a_model_registers_once(copy, released):
    before = sorted((released / "mlruns").rglob("*"))
    for level, version in ((0.8, 2), (0.9, 1)):
        set_params(copy, evaluate={"interval_level": level})
        assert state(copy)["state"] == "stale"
        assert {"register"} <= set(stages_run(copy)) <= {"evaluate", "register"}
        aliases = query(copy / "mlflow.db", "SELECT alias, version FROM registered_model_aliases")
        assert aliases == [("candidate", version)]
    assert query(copy / "mlflow.db", "SELECT count(*) FROM model_versions") == [(2,)]
    # Version 2 is no longer the release, so this fetches it from the moved registry.
    (image, *_) = (copy / "data" / "images").iterdir()
    assert predictions(copy, image, "--model", "2")[0]["points"]
    assert sorted((released / "mlruns").rglob("*")) == before


def test_changed_code_makes_just_the_stages_that_use_it_stale(copy, tmp_path):
    checkout = Path(package.__file__).parents[1]
    edited = shutil.copytree(checkout / "corvet", tmp_path / "code" / "corvet")
    for part in ("flows", "stages"):
        shutil.copytree(checkout / part, edited / part, dirs_exist_ok=True)
    env = {"PYTHONPATH": str(edited.parent)}
    assert state(copy, env=env)["state"] == "registered"
    with (edited / "stages" / "split.py").open("a") as file:
        file.write("EDITED = True\n")
    assert stages_run(copy, env=env) == ["split"]
    with (edited / "training" / "loop.py").open("a") as file:
        file.write("EDITED = True\n")
    assert state(copy, env=env)["next"] == [
        "Use `corvet run`. Out of date: prelabel, train, train_regions."
    ]


def test_new_unread_images_retrain_nothing_and_move_nobody(copy, tmp_path):
    before = {row["image"]: row["split"] for row in state(copy)["catalogue"]}
    trained = (copy / "models" / "prelabel" / "model.onnx").stat().st_mtime_ns
    corvet(copy, "add", film(tmp_path / "new.png", 0), "--split", "train")
    assert "train" not in stages_run(copy)
    rows = state(copy)["catalogue"]
    assert {row["image"]: row["split"] for row in rows}.items() > before.items()
    assert [row["label"] for row in rows if row["image"] not in before] == ["pre-labelled"]
    assert (copy / "models" / "prelabel" / "model.onnx").stat().st_mtime_ns == trained


def test_no_model_learns_from_or_prelabels_a_test_patient(released):
    rows = state(released)["catalogue"]
    test = {row["image"] for row in rows if row["split"] == "test"}
    validation = {row["image"] for row in rows if row["split"] == "val"}
    learnt = {
        name: set(Model(released / "models" / name).parts[0].card.training.images)
        for name in ("prelabel", "release")
    }
    assert min(map(len, (test, validation, *learnt.values()))) >= 4
    assert not learnt["prelabel"] & test
    assert not learnt["release"] & (test | validation)
    unread = {(row["split"], row["label"]) for row in rows if not row["indices"]}
    assert ("train", "pre-labelled") in unread
    assert ("test", "pre-labelled") not in unread


def planted(folder):
    """A DICOM file and its read, with the name and a number wherever a clinic might put them."""
    pixels, points = (dog := draw_dog(99)).pixels.copy(), dog.points
    cv2.putText(pixels, f"{SECRET} {NUMBER}", (10, 25), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 255, 2)
    texts = (
        "PatientName ResponsiblePerson InstitutionName SeriesDescription PatientBreedDescription"
    )
    tags = dict.fromkeys(texts.split(), SECRET) | {"PatientID": NUMBER, "StudyDate": "20240229"}
    dataset = pydicom.dcmread(path := dicom(folder / f"{SECRET}.dcm", pixels, **tags))
    dataset.private_block(0x11, "Clinic", create=True).add_new(1, "LO", SECRET)
    dataset.save_as(path)
    read = Export(path.name, pixels.shape, Drawing(points=named(points, VHS)))
    path.with_suffix(".json").write_bytes(encode(read))
    table(folder / "dogs.csv", ["patient", "owner", "breed"], [(NUMBER, SECRET, f"{SECRET} pug")])
    return folder


def test_a_clone_that_pulls_retrains_nothing_and_holds_no_name(copy, tmp_path, home):
    git = ("git", "-c", "user.name=T", "-c", "user.email=t@example.org")
    corvet(copy, "add", planted(tmp_path / SECRET), "--split", "test")
    done = corvet(copy, "run")
    (log := tmp_path / "run.log").write_text(done.stdout + done.stderr)
    command("dvc", "remote", "add", "-d", "shelf", tmp_path / "remote", cwd=copy)
    command("dvc", "push", cwd=copy)
    command(*git, "add", "-A", cwd=copy)
    command(*git, "commit", "-m", "Run", cwd=copy)
    command(*git, "clone", copy, clone := tmp_path / "clone")
    assert "dvc pull" in command("dvc", "repro", cwd=clone, check=False).stderr
    command("dvc", "pull", cwd=clone, check=False)
    assert stages_run(clone) == ["ingest", "import_reviews", "prelabel", "split", "register"]
    image = home / SECRET / "images" / "synthetic-0050.png"
    assert state(clone)["state"] == "registered"
    assert predictions(clone, image, "--model", "candidate") == predictions(
        copy, image, "--model", "2"
    )
    shared = [
        clone / ".git",
        clone / "reports",
        clone / "data",
        tmp_path / "remote",
        copy / ".dvc",
        copy / "mlruns",
    ]
    files = [path for folder in shared for path in folder.rglob("*") if path.is_file()] + [
        clone / "dvc.lock"
    ]
    for path in [*files, copy / "mlflow.db", copy / ".corvet" / "prefect.db", log]:
        content = path.read_bytes().lower()
        for secret in (SECRET.lower(), NUMBER, "2024-02-29", "synthetic-00"):
            assert secret.encode() not in content, path
    assert SECRET not in command("git", "log", "--all", "--patch", cwd=clone).stdout
    (row,) = (row for row in state(copy)["catalogue"] if row["file"].endswith(".dcm"))
    stored = np.array(Image.open(clone / "data" / "images" / f"{row['image']}.png"))
    assert (row["label"], np.ptp(stored[10:26, 10:190])) == ("read", 0)
    said = corvet(copy, "withdraw", NUMBER).stdout
    assert ("report of Version 2 (candidate)" in said, "shelf holds 1 of" in said) == (True, True)
    assert len(list((copy / "mlruns").rglob("report/report.html"))) == 1  # that of version 1
    for path in filter(Path.is_file, (copy / ".dvc" / "cache").rglob("*")):
        assert row["image"].encode() not in path.read_bytes()
    command("dvc", "repro", "import_reviews", cwd=copy)
    assert row["image"] not in (copy / "data" / "reads.json").read_text()


def test_the_mlflow_run_records_figures_and_lineage(released):
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{released}/mlflow.db")
    version = client.get_model_version_by_alias("corvet", "candidate")
    run = client.get_run(version.run_id)
    metrics = json.loads((released / "reports" / "metrics.json").read_text())
    assert run.data.metrics["test_mae"] == metrics["test_mae"]
    assert run.data.params["train.min_steps"] == "10"
    assert run.data.params["starter"] == folder_digest(STARTER_FOLDER)
    epochs = History.load(released / "models" / "release" / "history.json").epochs
    wanted = [(one.step, one.validation_loss) for one in epochs if one.part == "search"]
    (live,) = client.search_runs([run.info.experiment_id], "tags.training != ''")
    for one in (run, live):
        logged = client.get_metric_history(one.info.run_id, "search/validation_loss")
        assert sorted((point.step, point.value) for point in logged) == wanted
    assert ([step for step, _ in wanted][1:], live.info.status) == ([10], "FINISHED")
    assert (
        version.tags["git_commit"]
        == command("git", "rev-parse", "HEAD", cwd=released).stdout.strip()
    )
    assert (version.tags["synthetic"], len(version.tags["data_hash"])) == ("true", 64)
    assert "report/bland_altman.png" in {
        one.path for one in client.list_artifacts(version.run_id, "report")
    }


def test_the_registered_pyfunc_answers_as_predict_does(released, home):
    image = home / SECRET / "images" / "synthetic-0050.png"
    script = (
        "import sys, mlflow; model = mlflow.pyfunc.load_model('models:/corvet@candidate');"
        "print(model.predict([open(sys.argv[1], 'rb').read()])[0]);"
        "assert 'mlruns' in sys.modules['corvet'].__file__"  # its own copy, not the installed one
    )
    env = {"MLFLOW_TRACKING_URI": f"sqlite:///{released}/mlflow.db"}
    answer = json.loads(command(sys.executable, "-c", script, image, cwd=home, env=env).stdout)
    assert answer["points"] == predictions(released, image, "--model", "candidate")[0]["points"]


def test_dvc_shows_the_metrics_and_plots(copy):
    assert "test_mae" in command("dvc", "metrics", "show", cwd=copy).stdout
    plots = json.loads(command("dvc", "plots", "show", "--json", cwd=copy).stdout)
    assert (len(plots["data"]), plots.get("errors")) == (4, None)


def test_unseen_dogs_are_measured_however_the_film_lies(released, home, truth):
    model, errors = Model(released / "models" / "release"), []
    for name in list(truth)[46:]:
        pixels = np.array(Image.open(home / SECRET / "images" / name))
        (height, width), (x, y) = pixels.shape, truth[name].T
        for film_pixels, points in (
            (pixels, (x, y)),
            (pixels[:, ::-1], (width - 1 - x, y)),
            (np.rot90(pixels, -1), (height - 1 - y, x)),
            (cv2.resize(pixels, None, fx=3, fy=3).astype(np.uint16) * 16, (3 * x + 1, 3 * y + 1)),
        ):
            found = np.array(list(model.measure(np.ascontiguousarray(film_pixels)).points.values()))
            points = np.transpose(points)
            errors.append(np.linalg.norm(found - points, axis=1).mean() / VHS.unit(points))
            assert (found[1] - found[0]) @ (found[3] - found[2]) == pytest.approx(0, abs=1e-3)
    assert np.median(np.reshape(errors, (-1, 4)), axis=0).max() < 0.4  # vertebrae


def test_a_film_that_cuts_off_the_apex_gets_no_number(released, home, truth):
    model = Model(released / "models" / "release")
    for name, points in list(truth.items())[:6]:
        pixels = np.array(Image.open(home / SECRET / "images" / name))
        cut = model.measure(pixels[: int(points[1, 1] - 1.5 * VHS.unit(points))])
        assert (cut.indices, cut.intervals, len(cut.points)) == ({}, {}, 6)


def test_predict_gives_no_number_for_what_is_not_a_dog(released, home, tmp_path):
    Image.new("L", (300, 200)).save(tmp_path / "blank.png")
    film(tmp_path / "noise.png", 0)
    (tmp_path / "torn.png").write_text("not an image")
    dog, out = home / SECRET / "images" / "synthetic-0001.png", tmp_path / "out"
    arguments = (tmp_path, dog, "--model", released / "models" / "release", "--out", out)
    done = corvet(tmp_path, "predict", "--json", *arguments, check=False)
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, "torn.png: not a readable" in done.stderr) == (1, True)
    assert [(one["flags"], len(one["points"]), list(one["indices"])) for one in found] == [
        (["not_recognised"], 6, []),
        (["not_recognised"], 6, []),
        (["unreadable"], 0, []),
        ([], 6, ["vhs"]),
    ]
    assert all(one["synthetic"] for one in found)
    assert len((out / "predictions.csv").read_text().splitlines()) == 5
    overlays = corvet(tmp_path, "predict", out, *arguments[2:4], check=False).stderr
    assert overlays.count("an overlay that Corvet drew") == 3


def test_a_second_predict_keeps_the_results_of_another_film_of_that_name(released, home, tmp_path):
    films = [tmp_path / patient / "IM1.png" for patient in "ab"]
    for n, path in enumerate(films, 1):
        path.parent.mkdir()
        path.symlink_to(home / SECRET / "images" / f"synthetic-000{n}.png")
    found = [
        predictions(released, path, "--model", "candidate", "--out", tmp_path / "out")[0]
        for path in (*films, films[0])
    ]
    with (tmp_path / "out" / "predictions.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [float(row["vhs"]) for row in rows] == [round(a["indices"]["vhs"], 4) for a in found[:2]]
    for path, name in zip(films, ("IM1.page.html", "IM1.page2.html"), strict=True):
        assert str(path) in (tmp_path / "out" / "pages" / name).read_text()


def test_the_scorers_table_has_a_value_for_every_image(released, home, tmp_path):
    dog, noise = home / SECRET / "images" / "synthetic-0001.png", film(tmp_path / "noise.png", 0)
    arguments = (dog, noise, "--model", "candidate", "--scorer", tmp_path / "entry.csv")
    done = corvet(released, "predict", "--json", *arguments)
    rows = [line.split(",") for line in (tmp_path / "entry.csv").read_text().splitlines()]
    assert [name for name, _ in rows] == [dog.name, noise.name]
    assert float(rows[0][1]) == json.loads(done.stdout.splitlines()[0])["indices"]["vhs"]
    assert (float(rows[1][1]) > 0, "a guess for 1 images" in done.stderr) == (True, True)
    twin = film(tmp_path / "other" / "noise.png", 1)
    assert (
        "2 are called noise.png"
        in corvet(released, "predict", twin, *arguments, check=False).stderr
    )


def test_a_copy_that_is_behind_its_lock_is_not_built_on(copy):
    manifest = json.loads((copy / "data" / "manifest.json").read_text())
    manifest["images"].popitem()
    (copy / "data" / "manifest.json").write_text(json.dumps(manifest))
    shutil.rmtree(copy / ".corvet" / "kept")
    assert "dvc pull" in command("dvc", "repro", cwd=copy, check=False).stderr
    command("dvc", "checkout", "--force", cwd=copy)
    assert stages_run(copy) == ["ingest", "import_reviews", "split"]  # to keep their records again


def test_the_models_that_learnt_from_a_withdrawn_patient_can_be_deleted_whole(copy):
    weights = (copy / "models" / "release" / "model.onnx").read_bytes()
    image = next(iter(json.loads((copy / "data" / "training.json").read_text())["labels"]))
    assert "Version 1 (candidate) learnt from them" in corvet(copy, "withdraw", image).stdout
    assert "Version 1 (candidate), with its weights" in corvet(copy, "withdraw", "--models").stdout
    files = (path for path in copy.rglob("*") if path.is_file())
    assert [
        p for p in files if p.stat().st_size == len(weights) and p.read_bytes() == weights
    ] == []
    assert json.loads(corvet(copy, "models", "--json").stdout) == {"versions": []}


def test_a_restored_backup_has_its_models_and_nothing_to_do(copy, tmp_path):
    corvet(copy, "backup", tmp_path / "backup")
    shutil.rmtree(copy)
    corvet(tmp_path, "restore", tmp_path / "backup", restored := tmp_path / "restored")
    assert (state(restored)["state"], stages_run(restored)) == ("registered", [])
    corvet(restored, "models", "candidate", "--out", tmp_path / "model")
    assert (tmp_path / "model" / "documents" / "model_card.html").exists()


def test_promotion_waits_for_reads_that_are_still_in_the_inbox(copy, truth, tmp_path):
    name, points = next(iter(truth.items()))
    corvet(copy, "add", reads_table(tmp_path / "late.csv", [(name, "cy", points)]))
    assert "--waive current" in corvet(copy, "promote", check=False).stderr
    assert "reads that the last run took in" in corvet(copy, "agreement").stdout


def test_a_synthetic_model_is_never_a_real_studys_champion(copy):
    manifest = copy / "data" / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"synthetic":true', '"synthetic":false', 1))
    assert "this study has real ones" in corvet(copy, "promote", check=False).stderr


def test_the_report_shows_its_overlays_in_a_browser(released, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    flags = ["--headless", "--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    flags += [f"--user-data-dir={tmp_path}", f"--screenshot={tmp_path}/page.png"]
    report = released / "reports" / "evaluation" / "report.html"
    command(chromium, *flags, "--window-size=1200,2400", report.as_uri())
    page = np.array(Image.open(tmp_path / "page.png").convert("L"))
    assert np.mean(page < 100) > 0.05  # the films are dark, and the page is white
    assert "<strong>Synthetic.</strong>" in report.read_text()


def test_an_old_commit_and_back_loses_no_read(copy, truth, tmp_path):
    git = ("git", "-c", "user.name=T", "-c", "user.email=t@example.org")

    def commit():
        command(*git, "add", "-A", cwd=copy)
        command(*git, "commit", "-m", "Run", cwd=copy)

    def read_by(reader):
        name, points = next(iter(truth.items()))
        corvet(copy, "add", reads_table(tmp_path / f"{reader}.csv", [(name, reader, points)]))
        command("dvc", "repro", "import_reviews", cwd=copy)
        shutil.rmtree(copy / "data" / "inbox")

    commit()
    read_by("cy")
    commit()
    for revision, reader in (("HEAD~", "di"), ("-", "ed")):
        command(*git, "checkout", "--force", revision, cwd=copy)
        command("dvc", "checkout", "--force", cwd=copy)
        read_by(reader)
    reads = json.loads((copy / "data" / "reads.json").read_text())["reads"]
    assert [read["reader"] for read in reads[-3:]] == ["cy", "di", "ed"]
