"""The study design, as readers meet it."""

from collections import Counter

import pytest

from corvet.audit.of_study import study_audit
from corvet.domain.label import Labels
from corvet.domain.manifest import Manifest
from corvet.errors import CorvetError
from corvet.io.annotations.saves import Work
from corvet.labelling.app.access import Person
from corvet.labelling.app.desk import Desk, Wish
from corvet.status.counts import study_counts
from support import UNTRAINED, film, named_with, set_params

ANA, BO, CY = Person("ana", False), Person("bo", False), Person("cy", True)


def desk_of(bench, raw, count, **review):
    set_params(bench.root, review=review, gate={"min_images": 12})
    bench.add(
        *(film(raw / f"{n}.png", n) for n in range(count)), split=None if count > 9 else "train"
    )
    return Desk(bench.run().propose(points=named_with(10)).root)


def ask(desk, person, mode="read", had=()):
    return desk.next(person, Wish(mode=mode, kind="points", had=list(had)))


def answer(desk, person, task, vhs=10.1, rejected=None):
    drawn = {"rejected": rejected} if rejected else {"points": named_with(vhs)}
    desk.save(person, Work(image=task.image, shown=task.shown, purpose=task.purpose, **drawn))
    return task


def test_two_readers_share_the_work_and_see_nothing_of_each_other(bench, raw):
    desk, given = desk_of(bench, raw, 40, double_share=0.1), {ANA: [], BO: []}
    while any((tasks := {person: ask(desk, person) for person in given}).values()):
        for person, task in tasks.items():
            given[person] += [answer(desk, person, task)] if task else []
    every, manifest = given[ANA] + given[BO], Manifest.load(bench.study.manifest)
    counts = Counter(task.image for task in every)
    assert Counter(counts.values()) == {1: 28, 2: 12}
    for task in every:
        blind = counts[task.image] == 2 or manifest.images[task.image].split == "test"
        wanted = {} if blind else {name: tuple(p) for name, p in named_with(10).items()}
        assert (task.drawing.points, task.others, task.shown == "nothing") == (wanted, [], blind)
    useful = [task.image for task in given[ANA] if task.shown == "prelabel"]
    assert useful == sorted(useful, reverse=True)
    assert len(bench.run().reads()) == 52


def test_once_training_can_start_the_queue_serves_the_audit_and_the_test(bench, raw):
    desk = desk_of(bench, raw, 120, double_share=0.01)
    for person, count in ((ANA, 20 + 12 + 10), (BO, 12)):
        for _ in range(count):
            answer(desk, person, ask(desk, person))
    counts = study_counts(bench.run().study)
    assert (counts.read_twice, counts.test_patients_read >= 10) == (12, True)
    assert Desk(bench.root).plan.standings.count("bo") == 12


def test_repeats_wait_their_time_and_change_no_label(bench, raw):
    desk = desk_of(bench, raw, 3, double_share=1, repeat_share=1)
    first = [answer(desk, ANA, ask(desk, ANA), 9 + n).image for n in range(3)]
    assert (ask(desk, ANA), ask(desk, ANA, "compare")) == (None, None)
    set_params(bench.root, review={"repeat_after_days": 0})
    desk.refresh()
    for n in range(3):
        task = answer(desk, ANA, ask(desk, ANA), 9.5 + n)
        assert (task.image, task.purpose, task.drawing.points) == (first[n], "repeat", {})
    assert ask(desk, ANA) is None
    assert [bench.run().labels()[image].indices["vhs"] for image in first] == [9, 10, 11]
    (pair,) = study_audit(bench.study).kinds["points"].within
    assert (pair.n, pair.bland_altman.bias) == (3, 0.5)


@pytest.mark.parametrize("second", [{"vhs": 12}, {"rejected": "wrong_view"}])
@pytest.mark.parametrize("ruling", [{"vhs": 9.5}, {"rejected": "obscured"}])
def test_a_dispute_waits_for_an_adjudicator(bench, raw, second, ruling):
    desk = desk_of(bench, raw, 1, double_share=1)
    image = answer(desk, ANA, ask(desk, ANA), 9).image
    answer(desk, BO, ask(desk, BO), **second)
    assert (ask(desk, ANA, "adjudicate"), bench.run().labels()[image].disputed) == (None, True)
    task = ask(desk, CY, "adjudicate")
    with pytest.raises(CorvetError, match="Only an adjudicator"):
        answer(desk, ANA, task)
    answer(desk, CY, task, **ruling)
    labels = Labels.load(bench.run().study.labels)
    found = [(label.indices["vhs"], label.disputed) for label in labels.points.values()]
    assert (found, labels.rejected) == (
        ([(9.5, False)], {}) if "vhs" in ruling else ([], {image: "obscured"})
    )
    assert (ask(Desk(bench.root), CY, "adjudicate"), ask(desk, CY)) == (None, None)


def test_a_correction_keeps_the_first_read_and_outlives_the_inbox(bench, raw):
    desk = desk_of(bench, raw, 1, double_share=0)
    answer(desk, ANA, task := answer(desk, ANA, ask(desk, ANA), rejected="other"), 9)
    assert ask(Desk(bench.root), BO) is None
    bench.run()
    for path in bench.study.saves.iterdir():
        path.unlink()
    answer(desk, ANA, task, 11)
    assert (len(bench.run().reads()), bench.labels()[task.image].indices["vhs"]) == (3, 11)


def test_a_reader_compares_their_own_read_with_the_model(bench, raw):
    desk = desk_of(bench, raw, 2, double_share=0)
    image = answer(desk, ANA, ask(desk, ANA)).image
    with pytest.raises(CorvetError, match="no model of points"):
        ask(desk, ANA, "compare")
    set_params(bench.root, prelabel=UNTRAINED)
    bench.run("prelabel")
    task = ask(desk, ANA, "compare")
    assert (task.image, len(task.drawing.points), len(task.others[0].points)) == (image, 6, 6)
    assert ask(desk, BO, "compare") is None
