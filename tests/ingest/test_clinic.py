"""A clinic's export: DICOM, zips and typed tables."""

import io
import shutil
import threading
import time
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from corvet.domain.breeds import breed_of
from corvet.domain.echo import Findings
from corvet.domain.manifest import Manifest, connect
from corvet.domain.summary import CohortSummary
from corvet.domain.vocabulary import sex_of, years_of
from corvet.errors import CorvetError
from corvet.status.state import status
from corvet.synthetic.dog import draw_dog
from support import dicom, film, mat, noise, set_params, table


def entries(bench, raw):
    images = Manifest.load(bench.study.manifest).images
    return {name: images[row.image] for name, row in bench.rows(raw).items()}


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_the_dog_goes_in_and_the_cat_is_set_aside(bench, shared):
    assert list(bench.add(shared / "dicom").run().rows(shared)) == ["dicom/dog.dcm"]
    assert "its species is 'feline' and not dog" in bench.refused()["cat.dcm"]
    set_params(bench.root, ingest={"ignore_tags": ["species"]})
    assert (status(bench.run().study).patients, bench.refused()) == (2, {})


def test_tags_set_a_film_aside_only_when_they_speak(bench, raw):
    kept = [
        {},
        {"PatientSpeciesDescription": "Canis lupus familiaris", "ViewPosition": "RL"},
        {"PatientSpeciesDescription": "Labrador", "BodyPartExamined": "CHEST"},
        {"PatientSpeciesDescription": "unknown", "Modality": "OT"},
        {"ViewPosition": "AP", "SeriesDescription": "Thorax LAT"},
    ]
    aside = {
        "species": {"PatientSpeciesDescription": "Rabbit"},
        "view": {"SeriesDescription": "Thorax VD"},
        "modality": {"Modality": "US"},
        "body_part": {"BodyPartExamined": "SKULL"},
    }
    for n, (name, tags) in enumerate([*enumerate(kept), *aside.items()]):
        dicom(raw / str(name), noise(n), **tags)
    assert bench.add(raw).run("agreement", "gate", "split").refused().keys() == aside.keys()
    shutil.rmtree(bench.study.inbox)
    counted = CohortSummary.load(bench.run("split").study.summary)
    assert (counted.images, counted.excluded) == (5, dict.fromkeys(aside, 1))


def test_ids_are_told_apart_by_site_and_an_empty_one_is_nobodys(bench, raw):
    films = [("1001", "North"), ("1001", "NORTH"), ("1001", "South"), *[("", "North")] * 2]
    for n, (patient, site) in enumerate([*films, *[("Anonymous", "")] * 2]):
        dicom(raw / "a" / str(n), noise(n), PatientID=patient, InstitutionName=site)
    dicom(raw / "b" / "0", noise(9), PatientID="1001", InstitutionName="North")
    found = entries(bench.add(raw / "a").add(raw / "b", site="east").run(), raw)
    assert found["a/0"].patient == found["a/1"].patient
    assert len({entry.patient for entry in found.values()}) == 7
    table(raw / "echo.csv", ["patient", "date", "LA:Ao"], [(1001, "2024-01-01", 1.5)])
    assert "3 sites have a patient" in bench.add(raw / "echo.csv").run().refused()["echo.csv"]


def test_dates_move_together_and_an_echo_still_finds_its_film(bench, raw):
    days = {"a": date(2024, 1, 10), "b": date(2024, 6, 1)}
    for n, (name, day) in enumerate(days.items()):
        stated = {"StudyDate": f"{day:%Y%m%d}", "PatientBirthDate": "20170110", "PatientSex": "F"}
        dicom(raw / name, noise(n), PatientID="007", InstitutionName="North", **stated)
    film(raw / "c.png", 3)
    table(raw / "ids.csv", ["File", "Patient", "Patient No"], [("c.png", "Rex", "007")])
    about = [("007", "CKCS", "17,5"), ("7", "Pug", "")]
    table(raw / "dogs.csv", ["Patient ID", "Breed", "Weight (lbs)"], about)
    rows = [("LA/Ao", 1.7, ""), ("LVIDd", 33.45, "mm"), ("Weight", 10, "kg")]
    long = [("007", "3 June 2024", *row) for row in rows]
    table(raw / "echo.csv", ["Dog ID", "Date", "Parameter", "Value", "Unit"], long)
    a, b, c = entries(bench.add(raw).run(), raw).values()
    assert a.traits.date - days["a"] == b.traits.date - days["b"]
    assert (a.traits.date < days["a"], a.patient, a.split) == (True, c.patient, c.split)
    assert (a.traits.age_years, a.traits.sex, c.traits.weight_kg) == (7, "female", 7.94)
    ((image, echo),) = Findings.load(bench.study.echo).images.items()
    assert (image, echo.days) == (bench.rows(raw)["b"].image, 2)
    assert (echo.values, echo.breed[:8]) == ({"la_ao": 1.7, "lviddn": 1.7}, "cavalier")
    assert list(bench.refused()) == ["dogs.csv"]
    before = bench.study.manifest.read_text()
    shutil.rmtree(bench.study.inbox)
    assert bench.run().study.manifest.read_text() == before


def test_a_bad_value_in_a_long_table_is_named_by_its_own_line(bench, raw):
    film(raw / "a.png", 0)
    rows = [("a", "LVIDDN", 1.7), ("a", "LA/Ao", 17)]
    table(raw / "echo.csv", ["image", "measure", "value"], rows)
    assert "line 3, column LA/Ao: '17'" in bench.add(raw).run().refused()["echo.csv"]


def test_a_row_may_list_a_patients_films(bench, raw):
    for n in range(3):
        film(raw / f"{n}.png", n)
    table(raw / "ids.csv", ["Patient", "Image 1", "Image 2"], [("a", 0, 1), ("b", 2, "")])
    assert (status(bench.add(raw).run().study).patients, bench.refused()) == (2, {})


def test_a_jpeg_of_a_test_patients_dicom_is_a_test_patient(bench, raw):
    dog = draw_dog(1).pixels
    bench.add(dicom(raw / "IM1", dog.astype(np.uint16) * 16, PatientID="5"), split="test").run()
    Image.fromarray(dog).reduce(2).save(raw / "mail.jpg")
    a, b = entries(bench.add(raw / "mail.jpg", split="train").run(), raw).values()
    assert (b.patient, b.split) == (a.patient, "test")


def test_poor_films_are_kept_with_a_note(bench, raw):
    grey = noise(0, (300, 300)) >> 4
    poor = {"too_dark": grey.clip(200) - 200, "too_light": grey.clip(0, 55) + 200}
    for name, pixels in (poor | {"flat": grey // 20 + 99, "small": grey[:99]}).items():
        dicom(raw / name, pixels.astype(np.uint8))
    found = entries(bench.add(raw).run(), raw)
    assert {name: entry.flaws for name, entry in found.items()} == {n: (n,) for n in found}
    assert (len(found), "mostly black" in bench.notes()) == (4, True)


def test_a_zip_is_read_as_its_folder_and_writes_nowhere_else(bench, raw, tmp_path):
    files = {"a.png": film(tmp_path / "a.png", 0), "a.mat": mat(tmp_path / "a.mat", 9)}
    inner = zipped({"../../../../../IM1": dicom(tmp_path / "d", noise(1)).read_bytes()})
    members = {f"Train/{name}": path.read_bytes() for name, path in files.items()}
    raw.mkdir()
    (raw / "export.zip").write_bytes(zipped(members | {"more.zip": inner, "bad.zip": b"PK"}))
    rows = bench.add(raw).run().rows(raw)
    assert {name: row.indices for name, row in rows.items()} == {
        "export.zip/Train/a.png": {"vhs": 9},
        "export.zip/more.zip/IM1": {},
    }
    assert (list(bench.refused()), len(list(tmp_path.rglob("IM1")))) == (["bad.zip"], 1)
    shutil.rmtree(bench.study.inbox)
    assert (len(bench.run().rows(raw)), list(tmp_path.rglob("IM1"))) == (2, [])


def test_files_past_a_limit_are_refused_and_the_rest_go_in(bench, raw):
    nest = film(raw / "good.png", 0).read_bytes()
    for _ in range(4):
        nest = zipped({"in.zip": nest})
    (raw / "nest.zip").write_bytes(nest)
    (raw / "deep.zip").write_bytes(zipped({"a/" * 70 + "b": b"1"}))
    bomb = bytearray(zipped({"a": b"1"}))
    at = bomb.index(b"PK\1\2") + 24
    (raw / "bomb.zip").write_bytes(bomb[:at] + (10**9).to_bytes(4, "little") + bomb[at + 4 :])
    with (raw / "huge.dcm").open("wb") as file:
        file.truncate(10**10)
    found = bench.add(raw).run().refused()
    assert ("3 deep" in found["in.zip"], "larger than" in found["huge.dcm"]) == (True, True)
    assert all("unpacks to over" in found[name] for name in ("bomb.zip", "deep.zip"))
    assert list(bench.rows(raw)) == ["good.png"]


def test_a_file_that_is_still_growing_waits(bench, tmp_path):
    path, done = bench.study.inbox / "a.png", threading.Event()

    def copy_slowly():
        while not done.is_set():
            with path.open("ab") as file:
                file.write(b"\0")
            time.sleep(0.05)

    film(path, 0)
    (writer := threading.Thread(target=copy_slowly)).start()
    bench.run()
    done.set()
    writer.join()
    assert ("still being copied" in bench.notes(), status(bench.study).images) == (True, 0)
    assert (status(bench.run().study).images, "copied" in bench.notes()) == (1, False)


def test_a_study_that_has_lost_its_key_takes_no_new_image(bench, raw):
    bench.add(film(raw / "a.png", 0)).run()
    (bench.study.private / "key").unlink()
    bench.run().add(film(raw / "b.png", 1))
    with pytest.raises(CorvetError, match="lacks the key"):
        bench.run()
    assert len(list(bench.study.images.iterdir())) == 1


@pytest.mark.parametrize(
    ("read", "text", "wanted"),
    [
        (breed_of, "French Bulldog (Rex)", "french bulldog"),
        (breed_of, "Lab x Poodle", "mixed"),
        (breed_of, "Cavalier/Poodle", "mixed"),
        (breed_of, "Cavalier King Charles Spaniel (CKCS)", "cavalier king charles spaniel"),
        (breed_of, "Mrs Smith's", "other"),
        (breed_of, "N/A", None),
        (sex_of, "Female spayed", "female"),
        (sex_of, "M/F", None),
        (years_of, "7y 6 months", 7.5),
        (years_of, "018M", 1.5),
        (years_of, "old", None),
    ],
)
def test_free_text_becomes_a_fixed_word(read, text, wanted):
    assert read(text) == wanted


@given(st.text("0123456789 .,ymwdo", max_size=60))
def test_any_text_is_an_age_or_none(text):
    assert (years_of(text) or 0) >= 0


@given(st.lists(st.sets(st.integers(0, 9), max_size=2), min_size=1, max_size=12))
def test_patients_are_the_connected_groups(given_ids):
    from scipy.sparse.csgraph import connected_components

    ids = {f"i{n}": {f"p{one}" for one in own} for n, own in enumerate(given_ids)}
    _, groups = connected_components(
        np.array([[bool(a & b) for a in given_ids] for b in given_ids])
    )
    found = list(connect(ids).values())
    assert np.array_equal(np.equal.outer(found, found), np.equal.outer(groups, groups))


def test_a_table_with_no_site_never_guesses_between_clinics(bench, raw):
    tags = {"PatientID": "1", "StudyDate": "20240101", "InstitutionName": "North"}
    bench.add(dicom(raw / "a", noise(0), **tags)).add(
        dicom(raw / "b", noise(1), **tags), site="east"
    )
    table(raw / "echo.csv", ["patient", "date", "la_ao"], [(1, "2024-01-01", 2)])
    assert "2 sites" in bench.add(raw / "echo.csv").run().refused()["echo.csv"]


def test_a_site_given_to_one_film_keeps_its_patient_whole(bench, raw):
    for n in range(2):
        dicom(raw / str(n), noise(n), PatientID="1", InstitutionName="North Vets")
    table(raw / "ids.csv", ["image", "patient", "site"], [(0, 1, "North")])
    assert status(bench.add(raw).run().study).patients == 1


def test_a_corrected_id_takes_its_echo_with_it(bench, raw):
    for n in range(2):
        bench.add(dicom(raw / str(n), noise(n), PatientID=f"10{n}", StudyDate="20240101"))
        bench.add(
            table(raw / "echo.csv", ["patient", "date", "la_ao"], [(f"10{n}", "2024-01-01", 2)])
        )
        assert list(Findings.load(bench.run().study.echo).images) == [bench.rows(raw)[str(n)].image]


def test_a_workbook_may_hold_films_and_echo_and_a_name_is_not_taken_for_an_id(bench, raw):
    film(raw / "a.png", 0)
    book = openpyxl.Workbook()
    for rows in (
        [["File", "Patient ID", "Date"], ["a.png", 1, "2024-01-01"]],
        [["Patient ID", "Date", "LA/Ao"], [1, "2024-01-03", 1.8]],
    ):
        list(map(book.create_sheet().append, rows))
    book.save(raw / "clinic.xlsx")
    table(raw / "names.csv", ["File", "ID", "Patient"], [("a.png", 1, "Bella")])
    (echo,) = Findings.load(bench.add(raw).run().study.echo).images.values()
    assert (echo.days, list(bench.refused())) == (2, ["names.csv"])
