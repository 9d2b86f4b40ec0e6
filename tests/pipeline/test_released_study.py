"""One small synthetic study, run by the real commands through DVC, Prefect and MLflow."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import numpy as np
import pydicom
import pytest
from PIL import Image

import corvet as package
from corvet.labels.formats.labelme import encode
from corvet.labels.formats.sheets import Export
from corvet.labels.reads import Drawing, named
from corvet.learn.history import History
from corvet.measure.model import Model
from corvet.protocol.load import load_protocol
from corvet.synthetic.cohort import write_cohort
from corvet.synthetic.readers import READERS
from support import UNTRAINED, command, corvet, dicom, film, reads_table, set_params, state, table

VHS = load_protocol("vhs")
SECRET, NUMBER = "Rexwell", "90210-4477"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("released")


@pytest.fixture(scope="module")
def truth(home):
    return write_cohort(home / SECRET, count=52)


def planted(drawn, points, folder):
    """A DICOM file and its read, with the name and a number wherever a clinic might put them."""
    pixels = np.array(Image.open(drawn))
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


@pytest.fixture(scope="module")
def released(home, truth):
    """Run by `corvet run`, with an untouched twin beside it for `dvc repro`."""
    root, source, names = home / "étude #1 (50%)", home / SECRET, list(truth)
    command("corvet", "init", root)
    set_params(
        root,
        prelabel=UNTRAINED,
        train={"size": 128, "epochs": 0, "min_steps": 260, "zoom": 0.3},
    )
    reads = [
        (name, reader.name, reader.read(truth[name], seed=seed))
        for seed, name in enumerate(names[:46])
        for reader in READERS
    ]
    ids = table(source / "ids.csv", ["image", "patient"], [(names[-1], SECRET)])
    corvet(root, "add", source / "images", reads_table(source / "reads.csv", reads), ids)
    corvet(root, "add", planted(source / "images" / names[0], truth[names[0]], source / "export"))
    shutil.copytree(root, home / "twin")
    done = corvet(root, "run")
    (home / "run.log").write_text(done.stdout + done.stderr)
    return root


@pytest.fixture
def copy(released, tmp_path):
    return shutil.copytree(released, tmp_path / "moved")


def stages_run(root, **options):
    lines = command("dvc", "repro", cwd=root, **options).stdout.splitlines()
    return [line.split("'")[1] for line in lines if line.startswith("Running stage")][1:]


def query(database, sql):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


def predictions(root, *arguments, **options):
    done = corvet(root, "predict", "--json", *arguments, **options)
    return [json.loads(line) for line in done.stdout.splitlines()]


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
    for part in ("cli", "flows", "stages"):
        shutil.copytree(checkout / part, edited / part)
    env = {"PYTHONPATH": str(edited.parent)}
    assert state(copy, env=env)["state"] == "registered"
    with (edited / "stages" / "split.py").open("a") as file:
        file.write("# edited\n")
    assert stages_run(copy, env=env) == ["split"]
    with (edited / "learn" / "loop.py").open("a") as file:
        file.write("# edited\n")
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


def test_a_clone_that_pulls_retrains_nothing_and_holds_no_name(copy, tmp_path, home):
    git = ("git", "-c", "user.name=T", "-c", "user.email=t@example.org")
    command("dvc", "remote", "add", "-d", "shelf", tmp_path / "remote", cwd=copy)
    command("dvc", "push", cwd=copy)
    command(*git, "add", "-A", cwd=copy)
    command(*git, "commit", "-m", "Run", cwd=copy)
    command(*git, "clone", copy, clone := tmp_path / "clone")
    assert "dvc pull" in command("dvc", "repro", cwd=clone, check=False).stderr
    command("dvc", "pull", cwd=clone, check=False)
    assert stages_run(clone) == ["ingest", "import_reviews", "prelabel", "register"]
    image = home / SECRET / "images" / "synthetic-0050.png"
    assert state(clone)["state"] == "registered"
    assert predictions(clone, image, "--model", "candidate") == predictions(
        copy, image, "--model", "1"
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
    for path in [*files, copy / "mlflow.db", copy / ".corvet" / "prefect.db", home / "run.log"]:
        content = path.read_bytes().lower()
        for secret in (SECRET.lower(), NUMBER, "2024-02-29", "synthetic-00"):
            assert secret.encode() not in content, path
    assert SECRET not in command("git", "log", "--all", "--patch", cwd=clone).stdout
    (row,) = (row for row in state(copy)["catalogue"] if row["file"].endswith(".dcm"))
    stored = np.array(Image.open(clone / "data" / "images" / f"{row['image']}.png"))
    assert (row["label"], np.ptp(stored[10:26, 10:190])) == ("read", 0)
    before = len(list((copy / ".dvc" / "cache").rglob("*")))
    said = corvet(copy, "withdraw", NUMBER).stdout
    assert ("Version 1 (candidate)" in said, "shelf holds 2 of" in said) == (True, True)
    assert len(list((copy / ".dvc" / "cache").rglob("*"))) == before - 2
    command("dvc", "repro", "import_reviews", cwd=copy)
    assert row["image"] not in (copy / "data" / "reads.json").read_text()


def test_the_mlflow_run_records_figures_and_lineage(released):
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{released}/mlflow.db")
    version = client.get_model_version_by_alias("corvet", "candidate")
    run = client.get_run(version.run_id)
    metrics = json.loads((released / "reports" / "metrics.json").read_text())
    assert run.data.metrics["test_mae"] == metrics["test_mae"]
    assert run.data.params["train.size"] == "128"
    epochs = History.load(released / "models" / "release" / "history.json").epochs
    wanted = [(one.step, one.validation_loss) for one in epochs if one.part == "search"]
    (live,) = client.search_runs([run.info.experiment_id], "tags.training != ''")
    for one in (run, live):
        logged = client.get_metric_history(one.info.run_id, "search/validation_loss")
        assert sorted((point.step, point.value) for point in logged) == wanted
    assert (len(wanted) > 20, live.info.status) == (True, "FINISHED")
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


def test_a_failed_check_needs_a_recorded_waiver(copy, home):
    image = home / SECRET / "images" / "synthetic-0001.png"
    set_params(copy, promote={"max_index_error": 0.001, "max_refusal_rate": 1})
    assert "--waive error" in corvet(copy, "promote", check=False).stderr
    assert "--reason" in corvet(copy, "promote", "--waive", "error", check=False).stderr
    assert "No model has been promoted" in corvet(copy, "predict", image, check=False).stderr
    corvet(copy, "promote", "--waive", "error", "--reason", "a trial", "--by", "ana")
    tags = dict(query(copy / "mlflow.db", "SELECT key, value FROM model_version_tags"))
    assert (tags["approved_by"], tags["waived_checks"]) == ("ana", "error")
    assert state(copy)["next"][0] == "Version 1 of corvet is the champion."
    assert "[synthetic]" in corvet(copy, "predict", image).stdout


def test_a_copy_that_is_behind_its_lock_is_not_built_on(copy):
    manifest = json.loads((copy / "data" / "manifest.json").read_text())
    manifest["images"].popitem()
    (copy / "data" / "manifest.json").write_text(json.dumps(manifest))
    (copy / ".corvet" / "last_lock.json").unlink()
    assert "dvc pull" in command("dvc", "repro", cwd=copy, check=False).stderr
    command("dvc", "checkout", "--force", cwd=copy)
    assert stages_run(copy) == []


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


@contextmanager
def server(program, *arguments, cwd, env=None):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    scripts = Path(sys.executable).parent
    process = subprocess.Popen(
        [scripts / program, *arguments, "--host", "127.0.0.1", "--port", str(port)],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        for _ in range(240):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(process.pid, 9)
        process.wait()


def test_servers_named_in_the_usual_settings_are_used(copy, home, tmp_path):
    (copy / "mlflow.db").unlink()
    (copy / ".corvet" / "prefect.db").unlink()
    tracking = ("server", "--workers", "1", "--backend-store-uri", "sqlite:///team.db")
    with (
        server(
            "mlflow", *tracking, cwd=tmp_path, env={"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        ) as mlflow,
        server(
            "prefect",
            "server",
            "start",
            cwd=tmp_path,
            env={"PREFECT_HOME": str(tmp_path), "PREFECT_UI_ENABLED": "false"},
        ) as prefect,
    ):
        env = {"MLFLOW_TRACKING_URI": mlflow, "PREFECT_API_URL": f"{prefect}/api"}
        corvet(copy, "run", env=env)
        shutil.rmtree(copy / "models" / "release")
        shutil.rmtree(copy / ".corvet" / "models", ignore_errors=True)
        image = home / SECRET / "images" / "synthetic-0001.png"
        assert predictions(copy, image, "--model", "candidate", env=env)[0]["indices"]
        assert (
            "No model has been promoted"
            in corvet(copy, "predict", image, env=env, check=False).stderr
        )
    assert query(tmp_path / "team.db", "SELECT name FROM model_versions") == [("corvet",)]
    assert ("corvet",) in query(tmp_path / "prefect.db", "SELECT name FROM flow")
    assert not (copy / "mlflow.db").exists()
    assert not (copy / ".corvet" / "prefect.db").exists()
    assert f"Prefect at {prefect}" in corvet(copy, "run", env=env, check=False).stderr
