"""The app, the worksheet and `corvet status` ask for the same work."""

import csv
import json

from corvet.labelling.app.access import Person
from corvet.labelling.app.desk import Desk, Wish
from support import UNTRAINED, corvet, film, points_with, reads_table, set_params


def in_the_app(root, reader):
    desk, given = Desk(root), []
    while task := desk.next(Person(reader, False), Wish(mode="read", kind="points", had=given)):
        given.append(task.image)
    return given


def in_the_worksheet(sheet):
    return {row["image"]: row["task"] for row in csv.DictReader(sheet.read_text().splitlines())}


def test_the_three_agree_on_a_study_that_is_half_read(cli, bench, raw):
    set_params(cli.root, gate={"min_images": 6})
    for n in range(30):
        film(raw / f"{n}.png", n)
    reads_table(raw / "ana.csv", [(f"{n}.png", "ana", points_with(9)) for n in range(15)])
    to_read = cli.add(raw).run().status()["to_read"]
    tasks = in_the_worksheet(bench.worksheet())
    assert (to_read["first"], to_read["second"] > 0, sum(to_read.values())) == (
        15,
        True,
        len(tasks),
    )
    assert in_the_app(cli.root, "bo") == list(tasks)
    assert in_the_app(cli.root, "ana") == [i for i in tasks if "unless you are ana" not in tasks[i]]


def test_a_new_audit_round_gives_spreadsheet_readers_a_worksheet(cli, raw):
    set_params(cli.root, gate={"min_labels": 5, "min_images": 10}, prelabel=UNTRAINED)
    for n in range(12):
        film(raw / f"{n}.png", n)
    given = [
        (f"{n}.png", r, points_with(8 + n / 4 + (r == "bo") * 0.8))
        for n in range(12)
        for r in ("ana", "bo")
    ]
    cli.add(reads_table(raw / "reads.csv", given).parent, "--split", "train")
    assert "a bias past" in corvet(cli.root, "run", check=False).stderr
    assert not list(cli.study.worksheets.glob("*.csv"))
    set_params(cli.root, agreement={"rounds": [{"after_read": 24, "reason": "agreed the apex"}]})
    advice = corvet(cli.root, "run").stdout
    (sheet,) = cli.study.worksheets.glob("*.csv")
    assert (sheet.name in advice, "Add more radiographs" in advice) == (True, False)
    assert "12 to read again in this audit round" in advice
    tasks = in_the_worksheet(sheet)
    assert (list(tasks), len(tasks)) == (in_the_app(cli.root, "ana"), 12)
    assert all(task.startswith("audit round 2: read blind") for task in tasks.values())
    # Whoever follows the worksheet gets the new round past its wait.
    again = [
        (image, reader, points_with(8 + n / 4 + (reader == "bo") * 0.05 + 0.01))
        for n, (image, task) in enumerate(tasks.items())
        for reader in (("ana", "bo") if "two readers" in task else ("ana",))
    ]
    cli.add(reads_table(raw / "again.csv", again)).run("agreement", "gate")
    assert json.loads(cli.study.verdict.read_text())["outcome"] == "passed"
