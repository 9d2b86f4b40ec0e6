"""What a study takes from the starter, and what it must not."""

import pandas as pd
import pytest
from PIL import Image

from corvet.domain.cases import HeldOut, TrainingSet
from corvet.errors import CorvetError
from corvet.labelling.proposals import Prelabels
from corvet.stages.runner import run_stage
from corvet.study.create import create_study
from corvet.study.folder import Study
from corvet.study.stamps import stamps
from corvet.study.starter_use import uses_starter
from corvet.synthetic.dog import draw_dog
from support import LANDMARKS, picture, reads_table, set_params, use_starter


def recipes(study):
    params = study.params
    return [params.prelabel, params.train, params.prelabel_regions, params.train_regions]


def test_there_are_prelabels_before_the_first_read_but_none_on_test_films(bench, raw):
    dogs = {f"{seed}.png": draw_dog(seed) for seed in range(3)}
    files = [picture(raw / name, dog.pixels) for name, dog in dogs.items()]
    set_params(bench.root, ingest={"blank_text": False})
    bench.add(*files[:2], split="train").add(files[2], split="test").run("prelabel")
    rows, prelabels = bench.rows(raw), Prelabels.load(bench.study.prelabels)
    assert [row.label for row in rows.values()] == ["pre-labelled", "pre-labelled", "unread"]
    for name in ("0.png", "1.png"):
        proposal = prelabels.of("points").images[rows[name].image]
        assert (list(proposal.points), list(proposal.indices)) == (LANDMARKS, ["vhs"])
        assert proposal.points["t9_caudal"] == pytest.approx(dogs[name].points[5], abs=4)
        assert "Starter model" in proposal.notice
        assert prelabels.of("regions").images[rows[name].image].regions.keys() == {"heart", "t4"}
    # Nobody is asked for outlines until one is drawn.
    assert not bench.study.outline_tasks.exists()
    assert not bench.study.outline_files.exists()


def test_every_default_model_of_dogs_starts_from_it_and_none_of_skulls(bench, tmp_path):
    assert all(recipe.from_starter for recipe in recipes(bench.study))
    skulls = create_study(tmp_path / "skulls", protocol="ceph")
    assert not any(uses_starter(skulls, recipe) for recipe in recipes(skulls))
    set_params(skulls.root, train={"from_starter": True})
    with pytest.raises(CorvetError, match="the starter does not know this protocol"):
        Study(skulls.root).check()


@pytest.mark.parametrize(
    ("settings", "counts"),
    [({"from_starter": False}, True), ({"encoder": "resnet18"}, True), ({"preset": "rvt"}, False)],
)
def test_another_network_starts_afresh_and_the_papers_do_not_count(bench, settings, counts):
    set_params(bench.root, train=settings)
    recipe = bench.study.params.train
    assert not getattr(recipe, "from_starter", False)
    assert recipe.learning_rate != bench.study.params.train_regions.learning_rate
    assert uses_starter(bench.study, recipe) is counts


def test_a_landmark_that_it_never_saw_is_learnt_afresh(tmp_path):
    (own := tmp_path / "own.yaml").write_text(
        "extends: vhs\nname: own\nlandmarks: {xiphoid: its tip}\nsketch: {xiphoid: [70, 80]}\n"
    )
    study = create_study(tmp_path / "study", protocol=str(own))
    assert [recipe.from_starter for recipe in recipes(study)] == [False, False, True, True]


def test_another_starter_makes_the_stages_stale(bench, tmp_path):
    before = stamps(bench.study, [])
    use_starter(bench.root, tmp_path / "other", finder=b"another")
    after = stamps(bench.study, [])
    assert {name for name in before if before[name] != after[name]} >= {
        "import_reviews",
        "prelabel",
        "train",
    }


@pytest.mark.parametrize(("preset", "left_out"), [("heatmap", 1), ("rvt", 0)])
def test_a_film_that_it_learnt_from_never_judges_its_heirs(bench, raw, shared, preset, left_out):
    marks = pd.read_csv(shared / "canine" / "points.csv").query("reader == 'model-1'")
    raw.mkdir()
    reads = []
    for n in range(1, 5):  # halved and saved anew, as a copy would be
        Image.open(shared / f"canine/images/d00{n}.jpg").reduce(2).save(raw / f"d{n}.png")
        points = marks[marks.image == f"d00{n}.jpg"][["x", "y"]].to_numpy() / 2
        reads.append((f"d{n}.png", "ana", points))
    picture(raw / "new.png", (dog := draw_dog(0)).pixels)
    reads.append(("new.png", "ana", dog.points))
    set_params(bench.root, ingest={"blank_text": False}, gate={"min_labels": 2})
    bench.add(raw / "d1.png", raw / "new.png", split="test")
    bench.add(*(raw / f"d{n}.png" for n in (2, 3, 4)), split="train")
    bench.add(reads_table(raw / "reads.csv", reads)).run("agreement", "gate")
    set_params(bench.root, train={"preset": preset})
    run_stage(bench.study, "split")
    held, rows = HeldOut.load(bench.study.held_out), bench.rows(raw)
    assert held.starter_learnt == left_out
    if left_out:
        assert held.images == [rows["new.png"].image]
        assert len(TrainingSet.load(bench.study.training["points"]).labels) == 3
    else:
        assert sorted(case.split for case in held.cases["points"]) == ["test", "test", "val"]
