import pytest

from corvet.api import Model
from support import dicom, noise


@pytest.fixture(scope="module")
def model():
    return Model("starter")


def test_one_path_is_measured_as_a_list_of_it_is(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "films").mkdir()
    (file := tmp_path / "films" / "a.png").write_text("damaged")
    for paths in ("films", "films/a.png", file.parent, ["films"], iter([file])):
        assert [path.resolve() for path, _ in model.measure_all(paths)] == [file]


def test_one_tag_to_ignore_needs_no_list(model, tmp_path):
    cat = dicom(tmp_path / "cat.dcm", noise(1), PatientSpeciesDescription="Feline")
    assert model.measure(cat).flags == ["set_aside"]
    assert "set_aside" not in Model("starter", ignore_tags="species").measure(cat).flags
