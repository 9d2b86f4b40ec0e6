"""Schedules and a team's servers, all real and on loopback."""

import json
import shutil
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from corvet.registry.versions import all_versions
from corvet.study.folder import Study
from corvet.synthetic.cohort import write_cohort
from running import SECRET, address, predictions, query, server, stages_run, started, until
from support import LENIENT, UNTRAINED, command, corvet, reads_table, set_params, state

pytestmark = pytest.mark.slow

OFTEN = "* * * * * */20"  # the sixth field is seconds
BRISK = {
    "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "5",
    "PREFECT_RUNNER_POLL_FREQUENCY": "3",
}
BLOCK = """
import sys
from prefect.blocks.notifications import CustomWebhookNotificationBlock as Hook
Hook(name="lab", url=sys.argv[1], json_data={"subject": "{{subject}}"}).save("lab")
"""


@pytest.fixture
def hook():
    """A webhook, and the subjects that it has been sent."""
    subjects = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            subjects.append(
                json.loads(self.rfile.read(int(self.headers["content-length"])))["subject"]
            )
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}", subjects
        listener.shutdown()


def test_dropped_files_become_prelabels_and_then_a_candidate(bench, raw, hook):
    root, study, truth = bench.root, bench.study, write_cohort(raw, count=14)
    reads = [(name, "ana", points) for name, points in truth.items()]
    set_params(root, prelabel=UNTRAINED, train=UNTRAINED, gate={"min_labels": 6})
    set_params(root, schedule={"notify": "custom-webhook/lab"}, promote={"automatic": True})
    with started("corvet", "-C", root, "schedule", "--cron", OFTEN, "--port", 0, env=BRISK) as job:
        api = f"{address(job)}/api"
        assert httpx.post(f"{api}/flows/count").status_code == 401
        password = json.loads((study.private / "prefect.json").read_text())["password"]
        credentials = {"PREFECT_API_URL": api, "PREFECT_API_AUTH_STRING": password}
        command(sys.executable, "-c", BLOCK, hook[0], env=credentials)
        shutil.copytree(raw / "images", study.inbox / "films")
        reads_table(study.inbox / "first.csv", reads[:3])
        until(lambda: "corvet: Reviews are waiting" in hook[1])
        assert "pre-labelled" in {row["label"] for row in state(root)["catalogue"]}
        reads_table(study.inbox / "rest.csv", reads[3:])
        until(lambda: "corvet: Promotion" in hook[1])
        with started("corvet", "-C", root, "ui", "--mlflow-port", 0) as pages:
            assert f"{address(pages)}/api" == api
            assert httpx.get(address(pages), timeout=60).status_code == 200
    assert [version.aliases for version in all_versions(study)] == [("candidate",)]
    assert hook[1].count("corvet: A candidate is ready") == 1
    database = study.private / "prefect.db"
    assert "was not promoted" in str(query(database, "SELECT data FROM artifact"))
    assert ("CANCELLED",) in query(database, "SELECT state_type FROM flow_run")


def test_a_team_shares_s3_mlflow_and_a_worker(copy, home, tmp_path):
    from moto.server import ThreadedMotoServer  # which `make install` leaves out

    store = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    store.start()
    s3 = "http://{}:{}".format(*store.get_host_and_port())
    httpx.put(f"{s3}/lab").raise_for_status()
    git, clone = ("git", "-c", "user.name=T", "-c", "user.email=t@example.org"), tmp_path / "gpu"
    env = {
        "AWS_ACCESS_KEY_ID": "a",
        "AWS_SECRET_ACCESS_KEY": "b",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    set_params(copy, schedule={"retry_seconds": 20})
    command("dvc", "remote", "add", "-d", "lab", "s3://lab/study", cwd=copy)
    command("dvc", "remote", "modify", "lab", "endpointurl", s3, cwd=copy)
    command("dvc", "push", cwd=copy, env=env)
    command(*git, "add", "-A", cwd=copy)
    command(*git, "commit", "-m", "Run", cwd=copy)
    command(*git, "clone", copy, clone)
    command("dvc", "pull", cwd=clone, env=env)
    store.stop()
    tracking = ("server", "--workers", "1", "--backend-store-uri", "sqlite:///team.db")
    own = BRISK | {"PREFECT_HOME": str(tmp_path), "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with (
        server("mlflow", *tracking, cwd=tmp_path, env=own) as mlflow,
        server("prefect", "server", "start", "--no-ui", cwd=tmp_path, env=own) as prefect,
    ):
        env = {"MLFLOW_TRACKING_URI": mlflow, "PREFECT_API_URL": f"{prefect}/api"}
        command("prefect", "work-pool", "create", "--type", "process", "gpu", env=env)
        corvet(copy, "schedule", "--cron", OFTEN, "--pool", "gpu", "--worker-dir", clone, env=env)
        with started("prefect", "worker", "start", "--pool", "gpu", cwd=tmp_path, env=env):
            until(lambda: query(tmp_path / "prefect.db", "SELECT 1 FROM artifact"))
        image = home / SECRET / "images" / "synthetic-0001.png"
        wanted = predictions(copy, image, "--model", "candidate")
        shutil.rmtree(copy / "models" / "release")
        shutil.rmtree(copy / ".corvet" / "models")
        assert predictions(copy, image, "--model", "candidate", env=env) == wanted
    assert query(tmp_path / "team.db", "SELECT count(*) FROM runs") == [(1,)]  # so no training
    assert not (clone / "mlflow.db").exists()
    assert f"Prefect at {prefect}" in corvet(copy, "run", env=env, check=False).stderr


SCHEDULED_RUN = """
import sys
from pathlib import Path
from corvet.flows.launch import prefect_server
from corvet.study.folder import Study
with prefect_server(study := Study(Path(sys.argv[1]))):
    from corvet.flows.pipeline import pipeline
    for scheduled in (False, True):
        print("scheduled:", scheduled, file=sys.stderr)
        pipeline(study.root, scheduled=scheduled)
"""


def test_only_a_scheduled_run_promotes_a_candidate_that_passes(copy):
    set_params(copy, promote=LENIENT | {"automatic": True})
    said = command(sys.executable, "-c", SCHEDULED_RUN, copy).stderr
    # It would have nothing to announce if the run by hand had promoted it.
    assert "Version 1 passed every check" in said.partition("scheduled: True")[2]
    (version,) = all_versions(Study(copy))
    assert (version.aliases, version.tags["approved_by"], version.tags["waived_checks"]) == (
        ("candidate", "champion"),
        "the schedule",
        "",
    )


RETRIES = """
import sys
from pathlib import Path
from corvet.errors import CorvetError, TransientError
from corvet.flows.launch import prefect_server
from corvet.study.folder import Study
with prefect_server(study := Study(Path(sys.argv[1]))):
    from corvet.flows import pipeline, stage_task
    for kind in (TransientError, CorvetError):
        tries = []
        def fail(*arguments, **options):
            tries.append(1)
            raise kind("no")
        stage_task.reproduce = fail
        pipeline.audit(study.root, scheduled=True, return_state=True)
        print(len(tries))
"""


def test_only_a_passing_fault_is_tried_again(copy):
    set_params(copy, schedule={"retries": 2, "retry_seconds": 0.1})
    assert command(sys.executable, "-c", RETRIES, copy).stdout.split() == ["3", "1"]
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        away = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        corvet(copy, "stage", "register", env=away, check=False)
    assert json.loads((Study(copy).private / "failure.json").read_text())["passing"]


def test_dvc_runs_an_experiment_and_shows_its_difference(copy):
    command("git", "config", "user.name", "T", cwd=copy)
    command("git", "config", "user.email", "t@example.org", cwd=copy)
    command("git", "add", "-A", cwd=copy)
    command("git", "commit", "-m", "Run", cwd=copy)
    command("dvc", "exp", "run", "-S", "evaluate.interval_level=0.6", cwd=copy)
    assert "interval_half_width" in command("dvc", "metrics", "diff", cwd=copy).stdout
    assert stages_run(copy) == []
