import csv
from collections import Counter

from corvet.domain.label import Labels
from corvet.domain.manifest import Manifest
from corvet.domain.read import named
from corvet.inference.prediction import Prediction
from corvet.labelling.prelabels import Prelabels, Proposals
from corvet.labelling.tasks import tasks
from corvet.labelling.worksheet import write_worksheet
from support import film, mat, named_with, points_with, set_params, table


def worksheet(bench, *, prelabels=True):
    study = bench.study
    manifest = Manifest.load(study.manifest)
    proposal = Prediction(points=named(points_with(10), study.protocol))
    proposed = {i: proposal for i in manifest.images if prelabels and manifest.learnable(i)}
    labels = Labels.load(study.labels).points
    return write_worksheet(study, list(tasks(study, manifest, labels, Proposals(images=proposed))))


def test_a_prelabel_becomes_a_read_only_when_signed(bench, raw):
    bench.add(film(raw / "a.png", 1), film(raw / "b.png", 2), split="train").run()
    sheet = worksheet(bench)
    assert bench.add(sheet, reader="ana").run().labels() == {}
    header, *rows = csv.reader(sheet.read_text().splitlines())
    for row in rows[:6]:
        row[header.index("reader")] = "ana"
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
    sheet = worksheet(bench.add(raw, reader="ana").run(), prelabels=False)
    rows = list(csv.DictReader(sheet.read_text().splitlines()))
    assert [(row["task"], row["x"]) for row in rows] == [
        ("audit: read blind, unless you are ana", "")
    ] * 12


def test_enough_films_are_left_without_prelabels_for_an_audit_and_validation(bench, raw):
    for n in range(10):
        film(raw / ("held" if n < 1 else "rest") / f"{n}.png", n)
    set_params(bench.root, gate={"min_images": 4})
    bench.add(raw / "held", split="test").add(raw / "rest", split="train").run()
    study = bench.propose(points=named_with(10)).study
    proposals = Prelabels.load(study.prelabels).of("points")
    todo = list(tasks(study, Manifest.load(study.manifest), {}, proposals))
    assert Counter((task.task, bool(task.proposal)) for task in todo) == {
        ("test: read blind", False): 1,
        ("read blind", False): 3,
        ("correct pre-label", True): 6,
    }
    set_params(bench.root, split={"validation_share": 0.45})
    todo = tasks(bench.study, Manifest.load(study.manifest), {}, proposals)
    assert sum(task.task == "read blind" for task in todo) == 4
