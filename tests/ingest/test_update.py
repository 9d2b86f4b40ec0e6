import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from PIL import Image

from corvet.errors import CorvetError
from corvet.io.images import sorting
from corvet.status.state import status
from corvet.study.locks import exclusive
from corvet.synthetic.cohort import write_cohort
from support import Bench, film, mat, set_params, table


def test_one_picture_in_three_files_is_one_image(bench, raw):
    with Image.open(film(raw / "a.png", 1)) as image:
        image.save(raw / "b.bmp")
        image.convert("RGBA").save(raw / "c.tif")
    film(raw / "d.png", 2)
    assert status(bench.add(raw).run().study).images == 2


def test_bad_files_are_listed_and_stop_nothing(bench, raw):
    film(raw / "good.png", 1)
    (raw / "cut.png").write_bytes((raw / "good.png").read_bytes()[:300])
    (raw / "empty.jpg").touch()
    (raw / "Thumbs.db").write_text("clutter")
    Image.new("L", (80, 80)).save(raw / "blank.png")
    table(raw / "costs.csv", ["item", "price"], [["film", 3]])
    bench.add(raw).run()
    assert set(bench.refused()) == {"cut.png", "empty.jpg", "blank.png", "costs.csv"}
    assert list(bench.rows(raw)) == ["good.png"]
    film(raw / "cut.png", 2)
    assert "cut.png" not in bench.add(raw / "cut.png").run().refused()


def test_only_new_files_are_decoded(bench, raw, monkeypatch):
    decoded, real = [], sorting.decode
    monkeypatch.setattr(sorting, "decode", lambda p, **k: decoded.append(p.name) or real(p, **k))
    film(raw / "old.png", 1)
    bench.add(raw).run()
    film(raw / "new.png", 2)
    bench.add(raw).run().run()
    assert decoded == ["old.png", "new.png"]


def test_emptying_the_inbox_loses_nothing(bench, raw):
    film(raw / "a.png", 1)
    mat(raw / "a.mat", 10)
    mat(raw / "later.mat", 11)
    bench.add(raw).run()
    shutil.rmtree(bench.study.inbox)
    assert bench.run().vhs(raw) == {"a.png": 10}
    assert bench.add(film(raw / "later.png", 2)).run().vhs(raw) == {"a.png": 10, "later.png": 11}


def test_files_dropped_in_the_inbox_are_taken_in(bench):
    film(bench.study.inbox / "x" / "a.png", 1)
    mat(bench.study.inbox / "x" / "a.mat", 9)
    assert status(bench.study).state == "stale"
    assert bench.run().vhs("data/inbox") == {"x/a.png": 9}


def test_a_fifth_are_set_aside_and_nobody_moves(bench, raw):
    for n in range(300):
        film(raw / "first" / f"{n}.png", n)
    before = {name: row.split for name, row in bench.add(raw).run().rows(raw).items()}
    assert 40 <= Counter(before.values())["test"] <= 80
    set_params(bench.root, ingest={"test_share": 0.9})
    film(raw / "new.png", 1000)
    after = bench.add(raw, split="train").run().rows(raw)
    assert {name: after[name].split for name in before} == before
    assert "its patient is in test and stays there" in bench.notes()


def test_dogheart_folders_give_the_split(bench, raw):
    for n, part in enumerate(["Train", "Valid", "Test_Images"]):
        film(raw / part / "Images" / "7.png", n)
    mat(raw / "Train" / "Labels" / "7.mat", 9)
    mat(raw / "Valid" / "Labels" / "7.mat", 11)
    rows = bench.add(raw).run().rows(raw)
    assert {name.split("/")[0]: (row.split, row.indices) for name, row in rows.items()} == {
        "Train": ("train", {"vhs": 9}),
        "Valid": ("val", {"vhs": 11}),
        "Test_Images": ("test", {}),
    }


def test_a_folder_that_happens_to_be_called_test_is_no_split(bench, raw):
    set_params(bench.root, ingest={"test_share": 0})
    film(raw / "test" / "images" / "a.png", 1)
    assert bench.add(raw / "test").run().rows(raw)["test/images/a.png"].split == "train"


def test_a_film_given_as_both_train_and_test_is_test(bench, raw):
    bench.add(film(raw / "a.png", 1), split="train").add(film(raw / "b.png", 1), split="test")
    assert [row.split for row in bench.run().rows(raw).values()] == ["test"]


def patients(path, rows):
    return table(path, ["File", "Patient ID"], rows)


def test_a_patient_is_a_site_and_an_id_and_has_one_split(bench, raw):
    for site, first in (("north", 0), ("south", 100)):
        for n in range(40):
            film(raw / site / f"{n}.png", first + n)
        ids = [(f"{n}.png", n // 4 if n < 36 else "n/a") for n in range(40)]
        bench.add(patients(raw / site / "patients.csv", ids).parent, site=site)
    found = status(bench.run().study)
    assert (found.patients, found.linked_patients, found.refused) == (2 * (9 + 4), 0, [])


def test_a_new_film_follows_its_test_patient_whatever_it_is_given_as(bench, raw):
    ids = patients(raw / "ids.csv", [("a.png", "Rex"), ("b.png", "REX ")])
    bench.add(film(raw / "a.png", 1), ids, split="test").run()
    assert bench.add(film(raw / "b.png", 2), split="train").run().rows(raw)["b.png"].split == "test"


def test_a_film_filed_under_two_ids_joins_them(bench, raw):
    for name, seed in (("a", 1), ("b", 2), ("copy_of_b", 2), ("c", 3)):
        film(raw / f"{name}.png", seed)
    patients(raw / "ids.csv", [("a", 1), ("b", 1), ("copy_of_b", 2), ("c", 2)])
    assert status(bench.add(raw).run().study).patients == 1


def test_a_copy_without_the_key_makes_no_second_pseudonym(bench, raw, tmp_path):
    bench.add(film(raw / "a.png", 1), patients(raw / "ids.csv", [("a.png", "rex")])).run()
    ignore = shutil.ignore_patterns(".corvet", "inbox")
    clone = Bench(shutil.copytree(bench.root, tmp_path / "clone", ignore=ignore)).run()
    clone.add(film(raw / "b.png", 2), patients(raw / "ids.csv", [("b.png", "rex")]))
    with pytest.raises(CorvetError, match=r"Copy \.corvet/key"):
        clone.run()
    shutil.copy(bench.study.private / "key", clone.study.private)
    clone.run()
    assert (status(clone.study).images, status(clone.study).patients) == (2, 1)


def test_the_study_cannot_be_added_to_itself(bench):
    with pytest.raises(CorvetError, match="holds the inbox"):
        bench.add(bench.root)


def test_a_second_run_is_turned_away_and_status_still_answers(bench):
    with exclusive(bench.study, "stage"):
        assert status(bench.study).state == "running"
        with pytest.raises(CorvetError, match="Another run"):
            bench.run()
    assert status(bench.study).state == "empty"


def test_a_wrong_patient_id_can_be_corrected(bench, raw):
    for n in range(4):
        film(raw / f"{n}.png", n)
    patients(raw / "ids.csv", [(0, "a"), (1, "b"), (2, "b"), (3, "c")])
    bench.add(raw, split="train").run()
    rows = bench.add(patients(raw / "fix.csv", [("1.png", "a")])).run().rows(raw)
    owners = [row.patient for row in rows.values()]
    assert (owners[0] == owners[1], len(set(owners))) == (True, 3)


@pytest.mark.parametrize(("read", "split", "linked"), [(False, "test", 0), (True, "train", 1)])
def test_a_late_table_keeps_a_test_patient_unless_they_were_learnt(bench, raw, read, split, linked):
    bench.add(film(raw / "a.png", 1), split="test").add(film(raw / "b.png", 2), split="train")
    if read:
        bench.add(mat(raw / "b.mat", 9))
    bench.run().add(patients(raw / "ids.csv", [("a", "rex"), ("b", "rex")])).run()
    assert (bench.rows(raw)["b.png"].split, status(bench.study).linked_patients) == (split, linked)


def test_images_directly_in_test_images_are_test(bench, raw):
    set_params(bench.root, ingest={"test_share": 0})
    film(raw / "Test_Images" / "a.png", 1)
    assert bench.add(raw).run().rows(raw)["Test_Images/a.png"].split == "test"


def test_a_stored_synthetic_film_stays_marked(bench, raw):
    write_cohort(raw, count=1)
    assert status(bench.add(raw / "images").run().study).synthetic
    (stored,) = bench.study.images.iterdir()
    assert Image.open(stored).text == {"corvet": "synthetic"}


def test_a_newer_format_is_refused_and_left_alone(bench, raw):
    path = bench.add(film(raw / "a.png", 1)).run().study.manifest
    path.write_text(newer := path.read_text().replace('"format":1', '"format":2'))
    with pytest.raises(CorvetError, match=r"manifest.json.*format 2.*Upgrade"):
        bench.run()
    assert path.read_text() == newer
    with closing(sqlite3.connect(bench.study.private / "store.db")) as store:
        store.execute("PRAGMA user_version = 2")
    with pytest.raises(CorvetError, match=r"store.db.*format 2.*Upgrade"):
        bench.run()


def test_a_failed_spreadsheet_lookup_is_no_patient_id(bench, raw):
    for n in range(2):
        film(raw / f"{n}.png", n)
    patients(raw / "ids.csv", [(0, "#N/A"), (1, "#N/A")])
    assert status(bench.add(raw).run().study).patients == 2
