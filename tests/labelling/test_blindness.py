"""A model is never scored against a read that began from a pre-label."""

import csv
import shutil

import pytest

from corvet.domain.cases import HeldOut
from corvet.domain.read import Reads
from support import LANDMARKS, film, mat, points_with, set_params, table

LATER = "agreement", "gate", "split"


def reads(path, image, reader, points, shown):
    rows = [(image, reader, n, *point, shown) for n, point in zip(LANDMARKS, points, strict=True)]
    return table(path, ["image", "reader", "landmark", "x", "y", "shown"], rows)


@pytest.fixture
def study(cli, raw):
    set_params(cli.root, gate={"min_labels": 2}, review={"double_share": 0})
    for n in range(3):
        film(raw / "train" / f"{n}.png", n)
        mat(raw / "train" / f"{n}.mat", 9)
    return cli.add(raw / "train", "--split", "train").add(film(raw / "t.png", 9), "--split", "test")


def truth(cli):
    held = HeldOut.load(cli.run(*LATER).study.held_out)
    values = [case.label.indices["vhs"] for case in held.cases["points"] if case.split == "test"]
    return values, held.assisted


def test_a_test_label_rests_on_blind_reads_alone(study, bench, raw):
    study.add(reads(raw / "ana.csv", "t.png", "ana", points_with(10), "prelabel"))
    assert truth(study) == ([], 1)
    assert "no model is scored on it" in study.problems("notes")["t.png"]
    tasks = {row["task"] for row in csv.DictReader(bench.worksheet().read_text().splitlines())}
    assert tasks == {"test: read blind, unless you are ana"}
    study.add(reads(raw / "bo.csv", "t.png", "bo", points_with(10.5), "nothing"))
    assert truth(study) == ([10.5], 0)
    assert "ana's read from a pre-label is not in its label" in study.problems("notes")["t.png"]
    study.add(reads(raw / "bo.csv", "t.png", "bo", points_with(10.1), "prelabel"))
    assert (truth(study), bench.worksheet()) == (([10.5], 0), None)


def test_a_reader_may_still_mend_their_own_count(study, raw):
    study.add(reads(raw / "a.csv", "t.png", "ana", points := points_with(10), "nothing")).run()
    points[5, 0] += 15
    assert truth(study.add(reads(raw / "b.csv", "t.png", "ana", points, "prelabel"))) == ([8], 0)


@pytest.mark.parametrize(("first", "then"), [("nothing", "prelabel"), ("prelabel", "nothing")])
def test_adding_a_file_again_corrects_shown(study, raw, tmp_path, first, then):
    def say(shown):
        return truth(study.add(reads(raw / "ana.csv", "t.png", "ana", points_with(10), shown)))

    expected = {"nothing": ([10], 0), "prelabel": ([], 1)}
    assert say(first) == expected[first]
    other = shutil.copytree(study.root, tmp_path / "other")
    assert say(then) == expected[then]
    assert (say(""), say(first)) == (expected[then], expected[then])  # An old file undoes nothing.
    assert "has since been corrected" in study.problems("notes")["ana.csv"]
    assert len(Reads.load(study.study.reads).reads) == 4
    shutil.copy(study.study.reads, other / "data")
    assert truth(type(study)(other, raw)) == expected[then]
