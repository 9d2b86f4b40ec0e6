import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from corvet.cli.agreement import command


def run(*arguments, study=None):
    return CliRunner().invoke(command, list(map(str, arguments)), obj=study, catch_exceptions=False)


def test_every_figure_matches_psych_on_a_simulated_table():
    assert_matches_psych(Path(__file__).parent / "statistics", "biased_reader.csv")


@pytest.mark.parametrize("name", ["shrout_fleiss.csv", "../ceph/train/points.csv"])
def test_every_figure_matches_psych_on_published_tables(shared, name):
    assert_matches_psych(shared / "statistics", name)


def assert_matches_psych(folder, name):
    expected = json.loads((folder / "expected.json").read_text())[name]
    report = json.loads(run(folder / name, "--json").stdout)
    result = report["indices"][expected.pop("index", "vhs")]
    pairs = {f"bland_altman_{p['b']}_minus_{p['a']}": p["bland_altman"] for p in result["pairs"]}
    for key, figures in expected.items():
        reported = (result["icc"] | pairs)[key]
        assert {name: reported[name] for name in figures} == pytest.approx(figures, abs=1e-6)


def test_grades_names_and_remarks_are_shown(tmp_path):
    rows = "".join(f"{n},{reader},{9 + n}\n" for n in range(4) for reader in ("[/a]", "b"))
    (tmp_path / "ratings.csv").write_text(f"image,reader,vhs\n{rows}9,b,\n")
    (tmp_path / "1.mat").write_text("junk")
    text = run(tmp_path).stdout
    assert all(part in text for part in ("excellent", "b minus [/a]", "damaged", "vhs is blank"))
    report = json.loads(run(tmp_path, "--json", "--protocol", "vhs").stdout)
    assert report["indices"]["vhs"]["icc"]["ICC(A,1)"] == {"icc": 1, "low": 1, "high": 1}
    assert report["refused"][0]["file"] == str(tmp_path / "1.mat")
    assert len(report["notes"]) == 1


def test_with_no_path_the_study_is_audited(bench, tmp_path):
    assert "no reads to audit" in run(study=bench.root).stdout
    assert "its own protocol" in run("--protocol", "vhs", study=tmp_path).stderr
