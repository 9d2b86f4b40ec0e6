import csv
from collections import Counter

from support import film, mat, named_with, set_params, table


def worksheet(bench):
    return bench.propose(points=named_with(10)).worksheet()


def test_a_prelabel_becomes_a_read_only_when_signed(bench, raw):
    set_params(bench.root, review={"double_share": 0})
    bench.add(film(raw / "a.png", 1), film(raw / "b.png", 2), split="train").run()
    sheet = worksheet(bench)
    assert bench.add(sheet, reader="ana").run().labels() == {}
    header, *rows = csv.reader(sheet.read_text().splitlines())
    for row in rows:
        row[header.index("reader")] = "ana" if row[-1].endswith("a.png") else ""
    assert bench.add(table(raw / "mine.csv", header, rows)).run().vhs(raw) == {"a.png": 10}
    assert '"shown":"prelabel"' in bench.study.reads.read_text()


def test_an_edited_worksheet_is_never_replaced(bench, raw):
    edited = worksheet(bench.add(film(raw / "a.png", 1)).run())
    edited.write_text("an hour's work")
    assert worksheet(bench).read_text() == "an hour's work"
    untouched = worksheet(bench.add(film(raw / "b.png", 2)).run())
    newest = worksheet(bench.add(film(raw / "c.png", 3)).run())
    assert (edited.read_text(), untouched.exists(), newest.exists()) == (
        "an hour's work",
        False,
        True,
    )


def test_a_second_reader_is_asked_for_the_blind_reads_that_the_audit_lacks(bench, raw):
    for n in range(3):
        film(raw / f"{n}.png", n)
        mat(raw / f"{n}.mat", 9)
    set_params(bench.root, gate={"min_images": 2})
    sheet = bench.add(raw, reader="ana", split="train").run().worksheet()
    rows = list(csv.DictReader(sheet.read_text().splitlines()))
    assert [(row["task"], row["x"]) for row in rows] == [
        ("audit: read blind, unless you are ana", "")
    ] * 12


def test_enough_films_are_left_without_prelabels_for_an_audit_and_validation(bench, raw):
    for n in range(10):
        film(raw / ("held" if n < 1 else "rest") / f"{n}.png", n)
    set_params(bench.root, gate={"min_images": 4})
    bench.add(raw / "held", split="test").add(raw / "rest", split="train").run()

    def tasks():
        rows = csv.DictReader(worksheet(bench).read_text().splitlines())
        return Counter((row["task"], row["x"]) for row in rows if row["landmark"] == "apex")

    set_params(bench.root, review={"double_share": 0.01})
    todo = tasks()
    assert sum(n for (task, x), n in todo.items() if "by two readers" in task and not x) == 4
    assert sum(n for (task, _), n in todo.items() if task.startswith("test: read blind")) == 1
    set_params(bench.root, review={"double_share": 0}, split={"validation_share": 0.45})
    assert tasks() == {
        ("test: read blind", ""): 1,
        ("read blind", ""): 4,
        ("correct pre-label", "60.0"): 5,
    }
