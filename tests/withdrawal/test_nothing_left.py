"""After `corvet withdraw`, no byte in the study names the patient."""

import shutil
import zipfile

import pytest

from corvet.io.annotations.saves import Work
from corvet.labelling.app.access import Person
from corvet.labelling.app.desk import Desk
from support import dicom, named_with, noise, points_with, reads_table, table

THEIRS = {"PatientID": "ZX4471", "PatientName": "Quillfeather^Biscuit", "StudyDate": "20240229"}
PLANTED = (b"zx4471", b"quillfeather", b"biscuit", b"20240229", b"2024-02-29")


def holders(cli):
    paths = cli.root.rglob("*")
    texts = {p: bytes(p) + (p.read_bytes() if p.is_file() else b"") for p in paths}
    return [path for path, text in texts.items() if any(word in text.lower() for word in PLANTED)]


@pytest.fixture
def others(cli, raw):
    return cli.add(dicom(raw / "other.dcm", noise(9), PatientID="8", StudyDate="20230101")).run()


def stored(cli, raw):
    return cli.add(dicom(raw / "Biscuit" / "ZX4471-lat.dcm", noise(0), **THEIRS).parent).run()


def set_aside_and_gone_from_the_inbox(cli, raw):
    dicom(raw / "Biscuit" / "ZX4471-vd.dcm", noise(1), ViewPosition="VD", **THEIRS)
    shutil.rmtree(stored(cli, raw).study.inbox)
    cli.run()


def a_killed_add(cli, raw):
    dicom(stored(cli, raw).study.inbox / ".tmp1" / "batch" / "0" / "a.dcm", noise(2), **THEIRS)


def not_yet_imported(cli, raw):
    image = stored(cli, raw).films("image")["Biscuit/ZX4471-lat.dcm"]
    work = Work(image=image, shown="nothing", purpose="read", points=named_with(10))
    Desk(cli.root).save(Person("ana", False), work)
    cli.add(dicom(raw / "Quillfeather" / "new.dcm", noise(3), **THEIRS), raw / "other.dcm")


def never_run(cli, raw):
    cli.add(dicom(raw / "Biscuit.dcm", noise(0), **THEIRS))


def only_a_set_aside_film(cli, raw):
    dicom(raw / "x" / "ZX4471.dcm", noise(1), ViewPosition="VD", **THEIRS)
    table(raw / "x" / "echo.csv", ["patient", "date", "la_ao"], [("ZX4471", "2024-02-29", 2)])
    cli.add(
        reads_table(raw / "x" / "reads.csv", [("ZX4471.dcm", "ana", points_with(9))]).parent
    ).run()


def in_shared_tables(cli, raw):
    rows = [("ZX4471", "2024-02-29", 2), ("8", "2023-01-01", 1.4)]
    table(raw / "echo.csv", ["patient", "date", "la_ao"], rows)
    rows = [("ZX4471-lat.dcm", "ZX4471"), ("Biscuit-lost.png", "ZX4471"), ("other.dcm", "8")]
    table(raw / "ids.csv", ["image", "patient"], rows)
    stored(cli, raw).add(raw / "echo.csv", raw / "ids.csv").run("agreement", "gate", "split")


def in_a_zip(cli, raw):
    with zipfile.ZipFile(raw / "Biscuit.zip", "w") as archive:
        archive.write(dicom(raw / "a.dcm", noise(0), **THEIRS), "ZX4471/IM1")
    cli.add(raw / "Biscuit.zip").run()


@pytest.mark.parametrize(
    "case",
    [
        stored,
        set_aside_and_gone_from_the_inbox,
        a_killed_add,
        not_yet_imported,
        never_run,
        only_a_set_aside_film,
        in_shared_tables,
        in_a_zip,
    ],
)
def test_no_planted_string_is_left_and_the_patient_stays_out(others, raw, case):
    case(cli := others, raw)
    assert holders(cli)
    said = cli("withdraw", "zx4471")
    assert (holders(cli), list(cli.study.saves.glob("*"))) == ([], [])
    assert f"the film {raw}" in said
    assert (list(cli.run().films()), holders(cli)) == (["other.dcm"], [])
    assert bool(cli.films("echo")["other.dcm"]) == (case is in_shared_tables)
    cli.add(dicom(raw / "again.dcm", noise(7), **THEIRS)).run()
    assert "withdrawn" in cli.problems("refused")["again.dcm"]


def test_a_dry_run_names_the_files_and_removes_none(others, raw):
    said = stored(others, raw)("withdraw", "zx4471", "--dry-run")
    (copy,) = others.study.inbox.rglob("ZX4471-lat.dcm")
    assert (f"the file {copy}" in said, len(others.films())) == (True, 2)
