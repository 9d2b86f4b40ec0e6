import shutil

import pytest

from corvet.domain.read import Reads
from corvet.errors import CorvetError
from support import Bench, film, mat, points_with, reads_table, set_params


def reads(path, *rows):
    return reads_table(path, [(image, reader, points_with(vhs)) for image, reader, vhs in rows])


def test_the_label_is_the_mean_of_each_readers_latest(bench, raw):
    bench.add(film(raw / "a.png", 1), reads(raw / "1.csv", ("a.png", "Ana", 9), ("a", "bo", 10.4)))
    (label,) = bench.run().labels().values()
    assert label.disputed
    (label,) = bench.add(reads(raw / "2.csv", ("A.PNG", "ana", 10))).run().labels().values()
    assert (label.indices["vhs"], label.disputed) == (pytest.approx(10.2), False)
    assert label.points["apex"] == pytest.approx((60, 64))
    assert len(Reads.load(bench.study.reads).reads) == 3


def test_adding_an_old_file_again_undoes_no_correction(bench, raw):
    old = reads(raw / "old.csv", ("a.png", "ana", 9))
    bench.add(film(raw / "a.png", 1), old).run()
    bench.add(reads(raw / "new.csv", ("a.png", "ana", 11))).run()
    assert bench.add(old).run().vhs(raw) == {"a.png": 11}
    assert "has since replaced" in bench.notes()


def test_a_name_that_fits_two_images_is_refused(bench, raw):
    film(raw / "x" / "1.png", 1)
    film(raw / "y" / "1.png", 2)
    reads(raw / "reads.csv", ("1.png", "ana", 9))
    assert bench.add(raw).run().vhs(raw) == {}
    assert "fits 2 images" in bench.refused()["reads.csv"]
    bench.add(reads(raw / "reads.csv", ("y\\1.png", "ana", 9))).run()
    assert (bench.vhs(raw), bench.refused()) == ({"y/1.png": 9}, {})


def test_each_folders_labels_find_its_own_images(bench, raw):
    for n, clinic in enumerate("xy"):
        bench.add(film(raw / clinic / "images" / "1.png", n).parent)
    for n, clinic in enumerate("xy"):
        bench.add(reads(raw / clinic / "points.csv", ("1.png", "ana", 9 + n)))
    assert bench.run().vhs(raw) == {"x/images/1.png": 9, "y/images/1.png": 10}


def test_a_path_reused_for_another_film_keeps_both_with_their_labels(bench, raw):
    for seed, vhs in ((1, 9), (2, 11)):
        bench.add(film(raw / "1.png", seed), mat(raw / "1.mat", vhs))
    assert sorted(one.indices["vhs"] for one in bench.run().labels().values()) == [9, 11]


@pytest.mark.parametrize("damaged", [True, False])
def test_a_label_never_lands_on_a_namesake_of_its_missing_image(bench, raw, damaged):
    film(raw / "Valid" / "Images" / "7.png", 1)
    film(raw / "Train" / "Images" / "8.png", 2)
    if damaged:
        (raw / "Train" / "Images" / "7.png").write_text("broken")
    mat(raw / "Train" / "Labels" / "7.mat", 9)
    assert bench.add(raw).run().vhs(raw) == {}
    assert "no ingested image" in bench.refused()["7.mat"]


def test_a_label_never_lands_on_another_sites_namesake(bench, raw):
    bench.add(film(raw / "north" / "1.png", 1), site="north")
    assert bench.add(mat(raw / "south" / "1.mat", 9), site="south").run().vhs(raw) == {}
    bench.add(film(raw / "south" / "1.png", 2), site="south")
    assert bench.run().vhs(raw) == {"south/1.png": 9}


@pytest.mark.parametrize(("scale", "message"), [(3, "outside the image"), (0.01, "fractions")])
def test_points_in_other_units_are_refused(bench, raw, scale, message):
    film(raw / "a.png", 1)
    reads_table(raw / "reads.csv", [("a.png", "ana", points_with(10) * scale)])
    assert bench.add(raw).run().vhs(raw) == {}
    assert message in bench.refused()["reads.csv"]


def test_a_clone_keeps_the_reads_of_the_snapshot(bench, raw, tmp_path):
    bench.add(film(raw / "a.png", 1), mat(raw / "a.mat", 9), reader="ana").run()
    ignore = shutil.ignore_patterns(".corvet", "inbox")
    clone = Bench(shutil.copytree(bench.root, tmp_path / "clone", ignore=ignore)).run()
    assert clone.study.reads.read_bytes() == bench.study.reads.read_bytes()
    (image,) = clone.labels()
    clone.add(reads(raw / "more.csv", (image, "bo", 9.4))).run()
    assert clone.labels()[image].readers == ["ana", "bo"]


def test_an_older_snapshot_loses_no_read(bench, raw):
    older = bench.add(film(raw / "a.png", 1)).run().study.reads.read_bytes()
    bench.add(mat(raw / "a.mat", 9)).run()
    shutil.rmtree(bench.study.inbox)
    bench.study.reads.write_bytes(older)
    assert bench.run().vhs(raw) == {"a.png": 9}


def test_leaving_a_reader_out(bench, raw):
    bench.add(film(raw / "a.png", 1), reads(raw / "r.csv", ("a", "ana", 9), ("a", "bo", 12)))
    set_params(bench.root, readers={"exclude": {"Bo": "miscounted"}})
    assert bench.run().vhs(raw) == {"a.png": 9}
    set_params(bench.root, readers={"exclude": {"bob": "miscounted"}})
    with pytest.raises(CorvetError, match=r"'bob', who has no reads.*ana, bo"):
        bench.run()


@pytest.mark.parametrize(
    ("order", "disputed"), [([0, 1, 3, 2, 4, 5], False), ([1, 0, 2, 3, 4, 5], True)]
)
def test_lines_drawn_opposite_ways_never_average_to_nothing(bench, raw, order, disputed):
    points = points_with(10)
    both = reads_table(raw / "r.csv", [("a", "ana", points), ("a", "bo", points[order])])
    (label,) = bench.add(film(raw / "a.png", 1), both).run().labels().values()
    assert label.disputed == disputed
    assert label.points["short_cranial"] == (40, 30)


def test_a_missing_image_is_not_taken_from_another_clinic(bench, raw):
    bench.add(film(raw / "a" / "7.png", 1).parent).run()
    film(raw / "b" / "8.png", 2)
    bench.add(reads(raw / "b" / "reads.csv", ("7.png", "ana", 9)).parent).run()
    assert (bench.vhs(raw), list(bench.refused())) == ({}, ["reads.csv"])
    assert bench.add(film(raw / "b" / "7.png", 3)).run().vhs(raw) == {"b/7.png": 9}


def test_nor_from_another_clinic_in_the_same_batch(bench, raw):
    film(raw / "a" / "7.png", 1)
    film(raw / "b" / "8.png", 2)
    reads(raw / "b" / "reads.csv", ("7.png", "ana", 9))
    assert bench.add(raw).run().vhs(raw) == {}


def test_dogheart_labels_wait_for_their_own_images(bench, raw):
    bench.add(film(raw / "Train" / "Images" / "7.png", 1))
    assert bench.add(mat(raw / "Valid" / "Labels" / "7.mat", 9)).run().vhs(raw) == {}
    bench.add(film(raw / "Valid" / "Images" / "7.png", 2))
    assert bench.run().vhs(raw) == {"Valid/Images/7.png": 9}


def test_an_image_beside_the_file_and_one_added_with_it_are_a_tie(bench, raw):
    bench.add(film(raw / "home" / "old" / "1.png", 1))
    bench.add(film(raw / "usb" / "1.png", 2), reads(raw / "home" / "r.csv", ("1.png", "ana", 9)))
    assert "fits 2 images" in bench.run().refused()["r.csv"]


def test_a_file_from_anywhere_finds_an_image_with_a_unique_name(bench, raw):
    bench.add(film(raw / "usb" / "1.png", 1))
    bench.add(reads(raw / "mail" / "r.csv", ("1.png", "ana", 9)))
    assert bench.run().vhs(raw) == {"usb/1.png": 9}


def test_a_mended_typo_does_not_come_back(bench, raw):
    bench.add(film(raw / "71.png", 1), reads(raw / "r.csv", ("17.png", "ana", 9))).run()
    bench.add(reads(raw / "r.csv", ("71.png", "ana", 9)), film(raw / "17.png", 2)).run()
    assert (bench.vhs(raw), bench.refused()) == ({"71.png": 9}, {})


def test_a_label_left_in_an_export_folder_is_not_put_on_the_next_film(bench, raw):
    mat(raw / "1.mat", 9)
    for seed in (1, 2):
        bench.add(film(raw / "1.png", seed).parent).run()
    assert (len(bench.labels()), "another film" in bench.refused()["1.mat"]) == (1, True)


def test_two_readers_folders_are_not_taken_for_one_reader(bench, raw):
    film(raw / "images" / "1.png", 1)
    folders = {name: mat(raw / name / "1.mat", vhs).parent for name, vhs in (("a", 9), ("b", 11))}
    assert "own --reader" in bench.add(raw).run().refused()["1.mat"]
    for name, folder in folders.items():
        bench.add(folder, reader=name)
    (label,) = bench.run().labels().values()
    assert (label.readers, label.disputed, bench.refused()) == (["a", "b"], True, {})


def test_a_named_correction_replaces_an_unnamed_read(bench, raw):
    bench.add(film(raw / "1.png", 1), mat(raw / "1.mat", 12)).run()
    assert bench.add(mat(raw / "1.mat", 11.2), reader="ana").run().vhs(raw) == {"1.png": 11.2}


def test_a_bad_cell_costs_one_read_and_a_bad_encoding_is_named(bench, raw):
    path = reads(raw / "r.csv", ("a", "ana", 9), ("b", "ana", 9))
    path.write_text(path.read_text().replace("60.0", "6o", 1))
    (raw / "excel.csv").write_bytes(path.read_text().replace("ana", "Jos\xe9").encode("cp1252"))
    film(raw / "a.png", 1)
    film(raw / "b.png", 2)
    assert bench.add(raw).run().vhs(raw) == {"b.png": 9}
    assert "'6o' is not a number" in bench.refused()["r.csv"]
    assert "not UTF-8" in bench.refused()["excel.csv"]
