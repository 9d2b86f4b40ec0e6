import shutil

import pytest
from PIL import Image

from corvet.errors import CorvetError
from corvet.status.state import status
from corvet.withdrawal.removal import withdraw
from corvet.withdrawal.search import find_patient
from support import dicom, film, mat, noise, table


@pytest.fixture
def clinic(bench, raw):
    for n, (name, patient) in enumerate([("rexa", "Rex77"), ("rexb", "Rex77"), ("c", "8")]):
        dicom(raw / f"{name}.dcm", noise(n), PatientID=patient, StudyDate="20240101")
        mat(raw / f"{name}.mat", 9 + n)
    dicom(raw / "rexa-vd.dcm", noise(5), PatientID="Rex77", ViewPosition="VD")
    rows = [(name, "2024-01-02", 1.5) for name in ("Rex77", 8)]
    table(raw / "echo.csv", ["patient", "date", "la_ao"], rows)
    return bench.add(raw).run("agreement", "gate", "split")


@pytest.mark.parametrize("reference", ["rex77", "rexb.dcm"])
def test_nothing_of_the_patient_is_left_but_the_mark_that_keeps_them_out(clinic, raw, reference):
    image = clinic.rows(raw)["rexa.dcm"].image
    withdraw(clinic.study, removal := find_patient(clinic.study, reference, ""))
    assert (len(removal.files), removal.mixed) == (6, [])
    files = {p.name: p.read_bytes().lower() for p in clinic.root.rglob("*") if p.is_file()}
    marks = (b"rex77", b"rexa", image.encode())
    holders = {name for name, content in files.items() if any(mark in content for mark in marks)}
    assert holders == {"manifest.json", "withdrawn.json"}
    assert (clinic.run().vhs(raw), f"{image}.png" in files) == ({"c.dcm": 11}, False)


def test_they_do_not_come_back_by_a_new_film_a_copy_or_an_old_checkout(clinic, raw, tmp_path):
    old = shutil.copytree(clinic.root / "data", tmp_path / "old")
    withdraw(clinic.study, find_patient(clinic.study, "rex77", ""))
    dicom(raw / "later" / "new.dcm", noise(7), PatientID="REX77")
    Image.fromarray((noise(0) >> 4).astype("u1")).save(raw / "later" / "copy.png")
    assert "withdrawn" in clinic.add(raw / "later").run().refused()["copy.png"]
    shutil.copytree(old, clinic.root / "data", dirs_exist_ok=True)
    assert (status(clinic.run().study).images, len(clinic.reads())) == (1, 1)
    assert len(list(clinic.study.images.iterdir())) == 1


def test_a_name_that_fits_nobody_or_several_removes_nothing(clinic, raw):
    clinic.add(dicom(raw / "south", noise(9), PatientID="8"), site="south").run()
    for reference, why in (("8", "fits 2"), ("9", "fits no")):
        with pytest.raises(CorvetError, match=why):
            find_patient(clinic.study, reference, "")
    assert len(find_patient(clinic.study, "8", "south").gone.images) == 1


def test_a_film_that_only_a_table_says_is_theirs_stays_out_or_is_pointed_out(clinic, raw):
    withdraw(clinic.study, find_patient(clinic.study, "rex77", ""))
    early = clinic.add(film(raw / "early.png", 1)).run().rows(raw)["early.png"].image
    ids = table(raw / "ids.csv", ["image", "patient"], [("early", "rex77"), ("new", "rex77")])
    clinic.add(film(raw / "new.png", 2), ids).run().run()
    assert (set(clinic.rows(raw)), "withdraw`" in clinic.refused()[early]) == (
        {"c.dcm", "early.png"},
        True,
    )


def test_a_table_with_refused_rows_is_never_deleted(clinic, raw):
    rows = [("rex77", "2024-01-03", 1.5), ("8", "03/04/2024", 1.5)]
    clinic.add(table(raw / "more.csv", ["patient", "date", "la_ao"], rows)).run()
    assert "more.csv" in str(find_patient(clinic.study, "rex77", "").mixed)
