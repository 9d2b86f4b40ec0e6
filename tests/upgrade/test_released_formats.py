"""A study that release 0.1.0 wrote must go on working. Migrate it in the code; never rewrite it."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from corvet.audit.agreement import Audits
from corvet.audit.verdict import Verdict
from corvet.domain.cases import HeldOut, TrainingSet
from corvet.domain.echo import Findings
from corvet.domain.label import Labels
from corvet.domain.manifest import Manifest, Withdrawn
from corvet.domain.read import Reads
from corvet.domain.splits import Splits
from corvet.domain.summary import CohortSummary
from corvet.evaluation.diagnosis import Diagnosis
from corvet.evaluation.results import Evaluation
from corvet.inference.calibration import Calibration
from corvet.inference.card import ModelCard
from corvet.ingest.inbox import Receipt
from corvet.labelling.proposals import Prelabels
from corvet.registry.records import Registration
from corvet.status.counts import Counts
from corvet.study.folder import Study
from corvet.study.lineage import Lineage
from corvet.study.safekeeping import Versions
from corvet.training.history import History
from corvet.util.documents import read_yaml
from running import predictions, query
from support import corvet, set_params, state, table

STORED = Path(__file__).parent / "release-0.1.0"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture
def lab(tmp_path):
    """Holds `study`, its champion as the folder `exported`, and `new` films."""
    with tarfile.open(STORED / "study.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def assert_holds(found, stored, place="", tolerance=1e-9):
    """Later releases may add keys, and must keep every value."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert key in found, f"{place}/{key}"
            assert_holds(found[key], value, f"{place}/{key}", tolerance)
    elif isinstance(stored, list):
        assert len(found) == len(stored), place
        for n, value in enumerate(stored):
            assert_holds(found[n], value, f"{place}/{n}", tolerance)
    elif isinstance(stored, float):
        assert found == pytest.approx(stored, rel=tolerance, abs=tolerance), place
    else:
        assert found == stored, place


def assert_measures_as_it_did(lab, model):
    found = predictions(lab / "study", "new", "--model", model, cwd=lab)
    for now, then in zip(found, EXPECTED["predictions"], strict=True):
        # Rounding on another processor may change which corners an outline keeps.
        assert now["regions"].keys() == then["regions"].keys()
        assert_holds(now, then | {"regions": {}}, then["file"], tolerance=1e-3)
        assert {"vhs", "ahvi3"} <= now["indices"].keys()


@pytest.mark.parametrize("model", ["champion", "exported"])
def test_its_model_gives_the_same_numbers(lab, model):
    assert_measures_as_it_did(lab, model)


# By the end of the file's path.
RECORDS = {
    ".corvet/echo.json": Findings,
    ".receipt.json": Receipt,
    "agreement.json": Audits,
    "calibration.json": Calibration,
    "data/echo.json": Findings,
    "data/labels.json": Labels,
    "diagnosis.json": Diagnosis,
    "evaluation.json": Evaluation,
    "gate.json": Verdict,
    "held_out.json": HeldOut,
    "history.json": History,
    "last_lock.json": Versions,
    "lineage.json": Lineage,
    "manifest.json": Manifest,
    "model.json": ModelCard,
    "prelabels.json": Prelabels,
    "reads.json": Reads,
    "registration.json": Registration,
    "reports/data.json": CohortSummary,
    "splits.json": Splits,
    "tally.json": Counts,
    "training.json": TrainingSet,
    "training_regions.json": TrainingSet,
    "withdrawn.json": Withdrawn,
}


def test_every_record_opens_whole(lab):
    opened = set()
    for path in lab.rglob("*.json"):
        stored = json.loads(path.read_text())
        if stored.pop("format", None):
            (name,) = filter(path.match, RECORDS)
            record = RECORDS[name].from_json(path)
            assert_holds(json.loads(record.model_dump_json()), stored, str(path.relative_to(lab)))
            opened.add(name)
    assert len(opened) == len(RECORDS)


def test_its_settings_films_and_champion_are_shown_as_they_were(lab):
    root = lab / "study"
    settings = Study(root).params.model_dump(mode="json", by_alias=True)
    stored = read_yaml(root / "params.yaml")
    for recipe in ("train", "train_regions"):  # where null stands for the preset's value
        stored[recipe] = {key: value for key, value in stored[recipe].items() if value is not None}
    assert_holds(settings, stored)
    # The state and the advice are left out, since new code makes a study stale.
    kept = "images", "patients", "labelled", "disputed", "splits", "refused", "catalogue"
    assert_holds(state(root), {key: EXPECTED["status"][key] for key in kept})
    assert_holds(
        json.loads(corvet(root, "models", "champion", "--json").stdout), EXPECTED["models"]
    )


@pytest.mark.slow
def test_a_run_carries_on_from_it(lab):
    root, study = lab / "study", Study(lab / "study")
    reads, echo = Reads.load(study.reads).reads, Findings.load(study.echo)
    # New code trains again. Only the time that this takes is changed.
    brief = {"min_steps": 2, "zoom": 0}
    set_params(root, train=brief, train_regions=brief)
    corvet(root, "add", lab / "new" / "synthetic-0041.png", "--split", "train")
    withdrawn = table(lab / "late.csv", ["image", "patient"], [("synthetic-0042.png", "dog-2")])
    corvet(root, "add", lab / "new" / "synthetic-0042.png", withdrawn)
    assert "nanobind" not in corvet(root, "run").stderr

    status = state(root)
    rows = {row["image"]: row for row in status["catalogue"]}
    for row in EXPECTED["status"]["catalogue"]:
        assert_holds(rows.pop(row["image"]), row)
    assert [Path(row["file"]).name for row in rows.values()] == ["synthetic-0041.png"]
    assert (Reads.load(study.reads).reads, Findings.load(study.echo)) == (reads, echo)
    assert status["state"] == "registered"
    aliases = query(root / "mlflow.db", "SELECT alias, version FROM registered_model_aliases")
    assert sorted(aliases) == [("candidate", 2), ("champion", 1)]
    # With no copy at hand, the champion must come out of the registry, which has moved.
    shutil.rmtree(study.private / "models")
    assert_measures_as_it_did(lab, "champion")
