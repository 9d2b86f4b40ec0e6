import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from corvet.cli.roc import command
from corvet.errors import BadFileError


def run(path, *options):
    return CliRunner().invoke(command, [str(path), *options], catch_exceptions=False).stdout


@pytest.fixture
def analyse(tmp_path):
    def analyse(truths, *options):
        rows = "".join(f"{number},{truth}\n" for number, truth in enumerate(truths))
        (tmp_path / "t.csv").write_text("vhs,echo\n" + rows)
        options = ("--score", "vhs", "--truth", "echo", "--json", *options)
        return json.loads(run(tmp_path / "t.csv", *options))

    return analyse


def test_every_figure_matches_proc():
    folder = Path(__file__).parent / "statistics"
    expected = json.loads((folder / "expected.json").read_text())["echo_simulated.csv"]
    options = ["--score", "vhs", "--score", "ahvi", "--truth", "enlarged", "--json"]
    report = json.loads(run(folder / "echo_simulated.csv", *options))
    for name in ("vhs", "ahvi"):
        score, (cutoff,) = report["scores"][name], expected[name].pop("youden")
        assert score["positives"] == expected["positives"]
        assert score["youden"] == pytest.approx(cutoff, abs=1e-6)
        assert {key: score[key] for key in expected[name]} == pytest.approx(
            expected[name], abs=1e-6
        )
    pair = {"a": "vhs", "b": "ahvi", "n": 200, **expected["delong_vhs_minus_ahvi"]}
    assert report["comparisons"] == [pytest.approx(pair, abs=1e-6)]


@pytest.mark.parametrize(
    ("no", "yes", "options"),
    [
        ("0", "1.0", []),
        ("FALSE", "True", []),
        ("No", "YES", []),
        ("negative", "Positive", []),
        ("none", "B2", ["--positive", "b2"]),
        ("-", "+", ["--positive", "+"]),
    ],
)
def test_truth_in_any_usual_spelling(analyse, no, yes, options):
    score = analyse([no, yes, no, yes, "NA"], *options)["scores"]["vhs"]
    assert (score["auc"], score["n"], score["left_out"]) == (0.75, 4, 1)


def test_other_truths_are_never_guessed(analyse):
    with pytest.raises(BadFileError, match=r"line 4, column echo: '2' .* --positive"):
        analyse("1122")
    with pytest.raises(BadFileError, match="no row has '3'"):
        analyse("1122", "--positive", "3")
    with pytest.raises(BadFileError, match="4 positive and 0 negative"):
        analyse("1111")


def test_an_inverted_score_is_warned_of_and_not_flipped(analyse):
    report = analyse("1010")
    assert (report["scores"]["vhs"]["auc"], report["scores"]["vhs"]["youden"]) == (0.25, None)
    assert "under 0.5" in report["warnings"][0]


def test_blanks_cost_only_the_scores_that_lack_them(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("[/a],b,echo\n1,,0\n2,2,0\n3,4,0\n4,3,1\n5,5,1\n,6,1\n")
    options = ["--score", "[/a]", "--score", "b", "--truth", "echo"]
    report = json.loads(run(path, *options, "--json"))
    assert [part["n"] for part in (*report["scores"].values(), *report["comparisons"])] == [5, 5, 4]
    text = run(path, *options)
    assert all(part in text for part in ("[/a] minus b", "> 3.5", "optimistic", "1 of the 6 rows"))


def test_several_stages_may_be_positive_and_a_cutoff_given(analyse, tmp_path):
    options = "--positive", "B2", "--positive", "C", "--cutoff", "1", "--plot", tmp_path / "roc"
    score = analyse(["A", "B2", "B1", "C", "unknown"], *map(str, options))["scores"]["vhs"]
    assert (score["auc"], score["n"], score["cutoffs"][0]["sensitivity"]["value"]) == (0.75, 4, 0.5)
    assert (tmp_path / "roc.png").read_bytes()[1:4] == b"PNG"


def test_repeating_each_dogs_row_makes_nothing_surer(tmp_path):
    random, reports = np.random.default_rng(0), []
    rows = "".join(f"d{n},{random.normal(n % 2)},{random.normal()},{n % 2}\n" for n in range(40))
    for text in (rows, rows * 3 + "Total,1,1,20\n"):
        (tmp_path / "t.csv").write_text("dog,a,b,echo\n" + text)
        options = ["--score", "a", "--score", "b", "--truth", "echo", "--cutoff", "0.5", "--json"]
        report = json.loads(run(tmp_path / "t.csv", *options))
        score = report["scores"]["a"]
        reports.append(
            [score["low"], score["cutoffs"][0]["specificity"]["low"], report["comparisons"][0]["p"]]
        )
    assert reports[1] == pytest.approx(reports[0])


def test_max_is_a_dog(tmp_path):
    (tmp_path / "t.csv").write_text(
        "dog,case no,vhs,echo\nMax,1,9,1\nA,2,11,1\nB,3,10,0\nC,4,8,0\n"
    )
    (tmp_path / "u.csv").write_text("dog,vhs,echo\nMax,9,1\nA,11,1\nB,10,0\nC,8,0\n")
    for name in ("t.csv", "u.csv"):
        report = json.loads(run(tmp_path / name, "--score", "vhs", "--truth", "echo", "--json"))
        assert report["scores"]["vhs"]["auc"] == 0.75
