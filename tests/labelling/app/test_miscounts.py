"""The warning about a count, at the desk."""

import pytest

from corvet.audit.readings import first_readings
from corvet.domain.read import Drawing
from corvet.io.annotations.saves import Work
from corvet.labelling.app.access import Person
from corvet.labelling.app.desk import Desk, Wish
from corvet.labelling.count_check import CountCheck
from corvet.synthetic.dog import draw_dog
from support import LANDMARKS, drawn_film, recounted, set_params, use_starter

ANA, BO, CY = Person("ana", False), Person("bo", False), Person("cy", True)
WARNING = "Your line seems to span 5 vertebrae, not 6."


@pytest.fixture(scope="module")
def dog():
    return draw_dog(3)


@pytest.fixture
def desk(bench, raw, dog):
    set_params(bench.root, review={"double_share": 1, "repeat_share": 0})
    return Desk(bench.add(drawn_film(raw / "rex.png", dog), split="train").run().root)


def ask(desk, person, mode="read"):
    return desk.next(person, Wish(mode=mode, kind="points"))


def named(points):
    return dict(zip(LANDMARKS, map(tuple, points.tolist()), strict=True))


def answer(desk, person, task, points, **more):
    stated = {"image": task.image, "shown": task.shown, "purpose": task.purpose}
    return desk.save(person, Work(points=named(points), **stated, **more))


def audited(bench):
    readings = first_readings(bench.reads(), bench.study.protocol.only("points"))
    return [(read.reader, read.purpose, read.points) for read, _ in readings]


def test_the_audit_gets_the_read_and_the_repeat_from_before_their_warnings(bench, desk, dog):
    set_params(bench.root, review={"repeat_share": 1, "repeat_after_days": 0})
    desk.refresh()
    short, long = recounted(dog, 0, -1), recounted(dog, 0, 1)
    assert answer(desk, ANA, task := ask(desk, ANA), short).model_dump() == {"warning": WARNING}
    assert not answer(desk, ANA, task, dog.points).warning
    assert "span 7" in answer(desk, ANA, repeat := ask(desk, ANA), long).warning
    assert not answer(desk, ANA, repeat, dog.points + 1).warning
    (label,) = bench.run().labels().values()
    assert (label.disputed, label.points, ask(desk, ANA)) == (False, named(dog.points), None)
    assert audited(bench) == [("ana", "read", named(short)), ("ana", "repeat", named(long))]


@pytest.mark.parametrize("meanwhile", ["nothing", "a restart", "a run"])
def test_a_read_left_at_the_warning_comes_back_to_its_reader_alone(bench, desk, dog, meanwhile):
    answer(desk, ANA, ask(desk, ANA), short := recounted(dog, 0, -1))
    if meanwhile == "a run":
        assert [label.disputed for label in bench.run().labels().values()] == [True]
    if meanwhile != "nothing":
        desk = Desk(bench.root)
    back, second = ask(desk, ANA), ask(desk, BO)
    assert (back.warning, back.drawing.points, back.shown) == (WARNING, named(short), "nothing")
    assert (second.warning, second.drawing.points, second.others) == ("", {}, [])
    assert ask(desk, ANA, "compare") is None
    assert not answer(desk, ANA, back, short, confirmed=True).warning
    short[1] += 2  # the apex, which has no bearing on the count
    assert not answer(desk, ANA, back, short).warning
    assert (ask(desk, ANA), ask(desk, CY, "adjudicate")) == (None, None)
    assert [label.disputed for label in bench.run().labels().values()] == [False]


def test_an_adjudicator_is_told_why_and_is_warned_too(bench, desk, dog):
    answer(desk, ANA, ask(desk, ANA), short := recounted(dog, 0, -1))
    task = ask(desk, CY, "adjudicate")
    assert [other.doubt for other in task.others] == ["Its line seems to span 5 vertebrae, not 6."]
    assert answer(desk, CY, task, short).warning == WARNING
    assert [label.disputed for label in bench.run().labels().values()] == [True]
    answer(desk, CY, task, dog.points)
    assert (ask(desk, ANA), ask(desk, CY), ask(desk, CY, "adjudicate")) == (None, None, None)
    # The audit still needs its second read of this film.
    answer(desk, BO, ask(desk, BO), dog.points + 1)
    (label,) = bench.run().labels().values()
    assert (label.disputed, label.points, label.blind_reads) == (False, named(dog.points), 2)


def test_a_drawing_that_was_counted_ahead_is_not_counted_at_its_save(desk, dog, monkeypatch):
    task, short = ask(desk, ANA), recounted(dog, 0, -1)
    desk.count_ahead(task.image, Drawing(points=named(short)))
    monkeypatch.delattr(CountCheck, "miscount")
    assert answer(desk, ANA, task, short).warning == WARNING


def test_the_setting_turns_the_warning_off(bench, desk, dog):
    answer(desk, ANA, ask(desk, ANA), recounted(dog, 0, -1))
    set_params(bench.root, readers={"check_counts": False})
    desk.refresh()
    assert not answer(desk, BO, ask(desk, BO), recounted(dog, 0, -1) + 1).warning
    assert (ask(desk, ANA), ask(desk, CY, "adjudicate")) == (None, None)


def test_a_missing_finder_costs_no_read(bench, desk, dog, tmp_path):
    use_starter(bench.root, tmp_path / "other", finder=None)
    desk.refresh()
    assert not answer(desk, ANA, ask(desk, ANA), recounted(dog, 0, -1)).warning
    assert len(list(bench.study.saves.glob("*.json"))) == 1
