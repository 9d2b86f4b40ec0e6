"""What belongs to a visit: its weight, its echo, and the one film that stands for it."""

import json
import shutil

import pytest

from corvet.evaluation.groups import groups
from corvet.io.annotations.saves import Work
from corvet.labelling.app.access import Person
from corvet.labelling.app.desk import Desk
from corvet.study.records import load_cohort
from support import dicom, film, noise, set_params, table

DAYS = ("2022-03-01", "2023-03-01", "2024-03-01")


@pytest.fixture
def three_visits(cli, raw):
    for n, day in enumerate(DAYS):
        dicom(raw / str(n), noise(n), PatientID="1", StudyDate=day.replace("-", ""))
    return cli.add(raw)


def weights(cli):
    return list(cli.run().films("weight_kg").values())


@pytest.mark.parametrize("more", [[], ["breed", "la_ao"]], ids=["patients", "echo"])
def test_each_visit_has_its_own_weight(three_visits, raw, more):
    extra = ["pug", 1.5][: len(more)]
    rows = [(1, day, kg, *extra) for day, kg in zip(DAYS, (8.2, 8.5, 7.0), strict=True)]
    cli = three_visits.add(table(raw / "dogs.csv", ["patient", "date", "weight_kg", *more], rows))
    assert (weights(cli), cli.status()["visits"]) == ([8.2, 8.5, 7.0], 3)
    shutil.rmtree(cli.study.inbox)
    fix = table(raw / "fix.csv", ["patient", "date", "weight_kg"], [(1, DAYS[1], 9)])
    assert weights(cli.add(fix)) == [8.2, 9, 7.0]


def test_a_weight_stays_near_its_day_and_an_age_moves_with_the_date(three_visits, raw):
    rows = [(1, "2023-03-09", 8.5, 5)]
    cli = three_visits.add(table(raw / "dogs.csv", ["patient", "date", "weight_kg", "age"], rows))
    assert weights(cli) == [None, 8.5, None]
    (patient,) = load_cohort(cli.study).patients.values()
    assert [visit.traits.age_years for visit in patient.visits] == [4, 5, 6]


def test_weights_with_no_date_are_not_guessed_at(three_visits, raw):
    cli = three_visits.add(table(raw / "dogs.csv", ["patient", "weight_kg"], [(1, 8.2), (1, 7)]))
    assert (weights(cli), "several weights" in cli.problems("notes")["dogs.csv"]) == (
        [None] * 3,
        True,
    )
    dicom(raw / "3", noise(3), PatientID="1", StudyDate="20250101", PatientWeight=6)
    cli.add(raw / "3", table(raw / "dogs.csv", ["patient", "weight_kg"], [(1, 8.2)]))
    assert weights(cli) == [8.2, 8.2, 8.2, 6]


def echoed(cli):
    return sorted(name for name, echo in cli.run().films("echo").items() if echo)


def reject(cli, name):
    work = Work(image=cli.films("image")[name], shown="nothing", purpose="read", rejected="other")
    Desk(cli.root).save(Person("ana", False), work)


def test_an_echo_goes_to_the_film_that_stands_for_its_visit(cli, raw):
    views = {"right": "RL", "left": "LL", "vd": "VD", "untagged": ""}
    for dog in range(6):
        for n, (name, view) in enumerate(views.items()):
            tags = {"PatientID": str(dog), "StudyDate": "20240101", "ViewPosition": view}
            dicom(raw / str(dog) / name, noise(10 * dog + n), **tags)
    table(raw / "echo.csv", ["patient", "date", "la_ao"], [(n, "2024-01-02", 2) for n in range(6)])
    assert echoed(cli.add(raw, "--split", "test")) == [f"{dog}/right" for dog in range(6)]
    reject(cli, "0/right")
    assert echoed(cli)[:2] == ["0/left", "1/right"]
    held = load_cohort(cli.study).held_out(["points"])
    assert sorted(case.view for case in held.echo) == ["left lateral", *["right lateral"] * 5]
    set_params(cli.root, ingest={"side": "left"})
    assert echoed(cli) == [f"{dog}/left" for dog in range(6)]
    set_params(cli.root, ingest={"require_side": True})
    assert {name[2:] for name in cli.run().films()} == {"left", "untagged"}
    assert "requires left" in cli.problems("refused")["right"]
    set_params(cli.root, ingest={"require_side": False})
    shutil.rmtree(cli.study.inbox)
    assert (len(cli.run().films()), cli.films("label")["0/right"]) == (18, "rejected")


def test_an_echo_that_names_an_unusable_film_stays_with_the_visit(cli, raw):
    views = {"a.png": "R lat", "b.png": "left", "c.png": "V/D"}
    for n, name in enumerate(views):
        film(raw / name, n)
    rows = [(name, 1, "2024-01-01", view) for name, view in views.items()]
    cli.add(table(raw / "films.csv", ["image", "patient", "date", "view"], rows).parent)
    for named, chosen in (("c.png", "a.png"), ("b.png", "b.png")):
        cli.add(table(raw / "echo.csv", ["image", "la_ao"], [(named, 2)]))
        assert echoed(cli) == [chosen]
    reject(cli, "b.png")
    assert echoed(cli) == ["a.png"]
    reject(cli, "a.png")
    assert (echoed(cli), "no usable film" in cli.problems("notes")["echo.csv"]) == ([], True)


def test_a_choice_among_unknown_views_is_pointed_out(cli, raw):
    for n in range(2):
        dicom(raw / str(n), noise(n), PatientID="1", StudyDate="20240101")
    table(raw / "echo.csv", ["patient", "date", "la_ao"], [(1, "2024-01-01", 2)])
    assert len(echoed(cli.add(raw))) == 1
    assert "2 films of unknown view" in cli.problems("notes")["echo.csv"]


def test_the_side_is_a_subgroup_and_the_spacing_is_kept(cli, raw):
    for n, view in enumerate(["RL", "LL", "LL"]):
        dicom(raw / str(n), noise(n), ViewPosition=view, PixelSpacing=[0.2, 0.1])
    cli.add(raw, "--split", "train").run("agreement", "gate", "split")
    traits = [film.traits for film in load_cohort(cli.study).radiographs.values()]
    sizes = {name: within.sum() for by, name, within in groups(traits) if by == "view"}
    assert sizes == {"left lateral": 2, "right lateral": 1}
    assert json.loads(cli.study.summary.read_text())["splits"]["train"]["view"] == sizes
    assert set(cli.films("pixel_spacing_mm").values()) == {0.1}
