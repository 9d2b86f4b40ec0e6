"""The check of the readers' counts, from their files to the label."""

import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from corvet.audit.of_study import study_audit
from corvet.domain.label import Labels
from corvet.errors import BadFileError
from corvet.inference.card import DISCS_FILE
from corvet.labelling.count_check import CountCheck
from corvet.status.state import status
from corvet.study.store import open_store
from corvet.synthetic.dog import draw_dog
from corvet.withdrawal.removal import withdraw
from corvet.withdrawal.search import find_patient
from support import (
    corvet,
    drawn_film,
    film,
    mat,
    picture,
    reads_table,
    recounted,
    set_params,
    table,
    use_starter,
)

FIVE = "ana's line seems to span 5 vertebrae, not 6"


@pytest.fixture(scope="module")
def dog():
    return draw_dog(3)


@pytest.fixture
def miscounted(bench, raw, dog):
    """A study with one read, whose line ends a vertebra short."""
    reads = reads_table(raw / "r.csv", [("rex.png", "ana", recounted(dog, 0, -1))])
    return bench.add(drawn_film(raw / "rex.png", dog), reads, split="train").run()


def spans(bench):
    return {m.reader: m.vertebrae for label in bench.labels().values() for m in label.miscounts}


def worksheet_rows(bench):
    return list(csv.DictReader(bench.worksheet().read_text().splitlines()))


def hand_in(bench, path, rows, **cells):
    return bench.add(table(path, rows[0], [(row | cells).values() for row in rows])).run()


def planted(dog):
    lines = {"right": (0, 0), "late": (1, 1), "short": (0, -1), "long": (0, 1)}
    lines |= {"starts-late": (1, 0), "starts-early": (-1, 0)}
    return {reader: recounted(dog, *steps) for reader, steps in lines.items()}


PLANTED = {"short": 5, "long": 7, "starts-late": 5, "starts-early": 7}


@pytest.mark.parametrize("way", ["as drawn", "mirrored", "turned", "backwards"])
def test_five_and_seven_are_told_from_six(bench, raw, dog, way):
    pixels, reads, width = dog.pixels, planted(dog), dog.pixels.shape[1]
    if way == "mirrored":
        pixels, reads = pixels[:, ::-1], {r: p * [-1, 1] + [width - 1, 0] for r, p in reads.items()}
    elif way == "turned":
        pixels = np.rot90(pixels)
        reads = {r: p[:, ::-1] * [1, -1] + [0, width - 1] for r, p in reads.items()}
    elif way == "backwards":
        reads = {r: p[[0, 1, 2, 3, 5, 4]] for r, p in reads.items()}
    set_params(bench.root, ingest={"blank_text": False})
    rows = [("rex.png", reader, points) for reader, points in reads.items()]
    bench.add(picture(raw / "rex.png", pixels), reads_table(raw / "r.csv", rows)).run()
    assert (len(bench.reads()), spans(bench)) == (6, PLANTED)


def test_experts_are_left_alone_and_a_published_miscount_is_not(bench, raw, shared):
    set_params(bench.root, ingest={"blank_text": False})
    bench.add(shared / "dogheart", reader="dogheart")
    bench.add(shared / "figures" / "images", shared / "figures" / "points.csv").run()
    disputed = {name for name, row in bench.rows(shared).items() if row.label == "disputed"}
    assert len(bench.labels()) == 14
    # f10 is miscounted too, but its discs are faint.
    assert disputed - {"figures/images/f10.jpg"} == {"figures/images/f11.jpg"}


def test_a_film_with_no_spine_to_count_disputes_nothing(bench, raw, dog):
    set_params(bench.root, ingest={"blank_text": False})
    noise = np.random.default_rng(0).integers(0, 256, dog.pixels.shape)
    rows = [("rex.png", reader, points) for reader, points in planted(dog).items()]
    bench.add(picture(raw / "rex.png", noise), reads_table(raw / "r.csv", rows)).run()
    assert (len(bench.reads()), spans(bench)) == (6, {})


def test_status_names_the_file_the_reason_and_the_fix(miscounted, raw):
    found = json.loads(corvet(miscounted.root, "status", "--json", "--images").stdout)
    (note,), (row,) = found["notes"], found["catalogue"]
    assert (found["disputed"], found["miscounted"]) == (1, 1)
    assert (row["label"], row["reason"], note["file"]) == ("disputed", FIVE, str(raw / "rex.png"))
    assert note["reason"].startswith(f"disputed: {FIVE}. Correct or confirm it")


@pytest.mark.parametrize(
    ("cells", "corrected", "disputed"),
    [
        ({"reader": "ana"}, False, True),
        ({"reader": "ana"}, True, False),
        ({"reader": "ana", "count_confirmed": "Yes"}, False, False),
        ({"reader": "bo"}, True, True),
        ({"reader": "bo", "count_confirmed": "yes"}, False, False),
        ({"reader": "bo", "session": "adjudication"}, True, False),
    ],
)
def test_the_worksheet_corrects_or_confirms(miscounted, raw, dog, cells, corrected, disputed):
    rows, (first,) = worksheet_rows(miscounted), miscounted.reads()
    assert FIVE in rows[0]["task"]
    if corrected:
        rows[5]["x"], rows[5]["y"] = dog.points[5]
    (label,) = hand_in(miscounted, raw / "mine.csv", rows, **cells).labels().values()
    assert (label.disputed, FIVE in miscounted.notes()) == (disputed, disputed)
    if not disputed:
        wanted = dog.points[5] if corrected else first.points["t9_caudal"]
        assert label.points["t9_caudal"] == pytest.approx(tuple(wanted), abs=0.01)
    assert (miscounted.reads()[0], label.blind_reads, miscounted.refused()) == (first, 1, {})


def test_a_confirmation_that_is_not_a_yes_or_a_no_is_refused(miscounted, raw):
    rows = worksheet_rows(miscounted)
    hand_in(miscounted, raw / "mine.csv", rows, reader="ana", count_confirmed="maybe")
    assert "count_confirmed is 'maybe' on line 2" in miscounted.refused()["mine.csv"]
    assert spans(miscounted) == {"ana": 5}


def test_the_audit_judges_the_miscount_and_the_label_takes_the_correction(miscounted, raw, dog):
    reads = [("rex.png", "ana", dog.points), ("rex.png", "bo", dog.points + 1)]
    (label,) = miscounted.add(reads_table(raw / "more.csv", reads)).run().labels().values()
    (values,) = (one.values for one in study_audit(miscounted.study).kinds["points"].worst)
    assert (label.disputed, label.indices["vhs"]) == (False, pytest.approx(values["bo"]))
    assert values["ana"] / values["bo"] == pytest.approx(1.2, abs=0.03)


@pytest.mark.parametrize("readers", [{"check_counts": False}, {"exclude": {"ana": "a trainee"}}])
def test_a_setting_takes_the_dispute_away(miscounted, readers):
    set_params(miscounted.root, readers=readers)
    assert (status(miscounted.run().study).disputed, miscounted.notes()) == (0, "")


def test_settings_without_the_key_check_counts(miscounted):
    params = miscounted.study.params_file
    params.write_text(params.read_text().replace("  check_counts: true\n", ""))
    assert "check_counts" not in params.read_text()
    assert spans(miscounted.run()) == {"ana": 5}


def test_a_read_is_counted_once_for_each_finder(miscounted, raw, dog, monkeypatch):
    counted, miscount = [], CountCheck.miscount

    def spy(check, film, read):
        counted.append(read.reader)
        return miscount(check, film, read)

    monkeypatch.setattr(CountCheck, "miscount", spy)
    miscounted.add(reads_table(raw / "bo.csv", [("rex.png", "bo", dog.points)])).run().run()
    assert (counted, spans(miscounted)) == (["bo"], {"ana": 5})
    # The same network in other bytes: ONNX's field 6 is a comment.
    weights = (miscounted.study.starter / DISCS_FILE).read_bytes() + b"\x32\x01x"
    use_starter(miscounted.root, raw / "other", finder=weights)
    assert (spans(miscounted.run()), counted) == ({"ana": 5}, ["bo", "ana", "bo"])


def test_a_run_with_nothing_new_to_count_loads_no_runtime(miscounted):
    script = (
        "import sys, pathlib; from corvet.stages.import_reviews import run; "
        "from corvet.study.folder import Study; print(run(Study(pathlib.Path(sys.argv[1])))); "
        "print('onnxruntime' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, miscounted.root], text=True)
    assert ("1 disputed" in output, output.split()[-1]) == (True, "False")


def test_a_missing_finder_is_named_unless_every_line_is_too_short_to_count(bench, raw, dog):
    use_starter(bench.root, raw / "other", finder=None)
    bench.add(film(raw / "a.png", 0), mat(raw / "a.mat", 9), reader="ana").run()
    reads = reads_table(raw / "r.csv", [("rex.png", "ana", dog.points)])
    with pytest.raises(BadFileError, match="check_counts to false"):
        bench.add(drawn_film(raw / "rex.png", dog), reads).run()


def test_a_clone_without_the_cache_writes_the_same_labels(miscounted):
    from corvet.stages.import_reviews import run

    study, labels = miscounted.study, miscounted.study.labels.read_bytes()
    shutil.rmtree(study.private)
    study.labels.unlink()
    run(miscounted.study)
    assert (study.labels.read_bytes(), Labels.load(study.labels).miscounted) == (labels, 1)


def test_a_withdrawal_leaves_no_count_behind(miscounted):
    study, (read,) = miscounted.study, miscounted.reads()
    with open_store(study) as store:
        assert store.miscounts(CountCheck(study).fingerprint) == {read.id: 5}
    withdraw(study, find_patient(study, read.image, ""))
    stored = b"".join(path.read_bytes() for path in study.private.glob("store.db*"))
    assert (read.id.encode() in stored, b"rex.png" in stored) == (False, False)
    assert "vertebrae" not in study.labels.read_text()
