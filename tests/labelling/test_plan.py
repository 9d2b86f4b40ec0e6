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
    assert set(tasks.values()) == {"audit round 2: read blind, by ana and bo"}
    # The label of a film holds both readers' reads, so each owes one until they have made it.
    for reader, left in (("ana", {"anew": 12}), ("bo", {})):
        slips = [(-1) ** n * 0.03 if reader == "bo" else 0 for n in range(12)]
        again = [(i, reader, points_with(8.01 + n / 4 + slips[n])) for n, i in enumerate(tasks)]
        cli.add(reads_table(raw / f"{reader}.csv", again)).run("agreement", "gate")
        assert (cli.status()["to_read"], in_the_app(cli.root, reader)) == (left, [])
        assert len(in_the_app(cli.root, "bo")) == sum(left.values())
    assert json.loads(cli.study.verdict.read_text())["outcome"] == "passed"
