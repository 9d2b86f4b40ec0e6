"""Which films show one dog."""

import re
import shutil
from collections import defaultdict
from itertools import product

import pytest

from corvet.study.records import load_cohort
from support import dicom, film, noise, set_params, table

REX = {"PatientName": "Smith^Rex", "PatientSex": "M", "PatientBirthDate": "20150101"}
BELLA = {"PatientName": "Jones^Bella", "PatientSex": "F", "PatientBirthDate": "20190707"}


def groups(values):
    """The films that share each value."""
    shared = defaultdict(set)
    for name, value in values.items():
        shared[value].add(name)
    return sorted(map(sorted, shared.values()))


@pytest.mark.parametrize("named", [False, True])
def test_a_film_without_its_institution_stays_with_its_dog(cli, raw, named):
    for dog in range(30):
        tags = {"PatientID": str(dog), "PatientName": f"Owner^Dog{dog}" if named else ""}
        dicom(raw / "a" / str(dog), noise(dog), InstitutionName="North", **tags)
        dicom(raw / "b" / str(dog), noise(100 + dog), **tags)
    if named:  # A name is evidence enough, whenever and in whatever order the two come.
        cli.add(raw / "b").run().add(raw / "a").run()
    else:
        cli.add(raw).run()
    films = cli.films()
    assert groups(cli.films("patient")) == sorted([f"a/{n}", f"b/{n}"] for n in range(30))
    assert all(films[f"a/{n}"]["split"] == films[f"b/{n}"]["split"] for n in range(30))
    assert {"train", "test"} == set(cli.films("split").values())
    assert cli.problems("notes") == {}


def test_an_id_alone_is_a_doubt_that_shares_a_split_and_stops_a_deletion(cli, raw):
    for dog in range(20):
        dicom(raw / "a" / str(dog), noise(dog), PatientID=str(dog), InstitutionName="North")
        dicom(raw / "b" / str(dog), noise(100 + dog), PatientID=str(dog))
    splits = cli.add(raw / "a").run().add(raw / "b").run().films("split")
    assert [splits[f"a/{n}"] for n in range(20)] == [splits[f"b/{n}"] for n in range(20)]
    assert "image and identity" in cli.problems("notes")["7"]
    assert "b/7" in cli("withdraw", "7", "--site", "north").split("may be theirs too")[0]
    assert {"a/7", "b/7"} & cli.run().films().keys() == {"b/7"}
    assert "may be a withdrawn patient's" in cli.problems("notes")["7"]
    cli.add(table(raw / "who.csv", ["image", "identity"], [("b/7", "other")])).run()
    assert "7" not in cli.problems("notes")


@pytest.fixture
def namesakes(cli, raw):
    for seed, (name, tags) in enumerate({"rex": REX, "bella": BELLA}.items()):
        dicom(raw / f"{name}.dcm", noise(seed), PatientID="1", StudyDate="20240101", **tags)
        dicom(raw / f"{name}-vd.dcm", noise(5 + seed), PatientID="1", ViewPosition="VD", **tags)
    return cli.add(raw).run()


def forget_files(cli):
    """Leave what a clone has, once it is given the key."""
    shutil.rmtree(cli.study.inbox)
    for path in list(cli.study.private.iterdir()):
        if path.is_file() and path.name != "key":
            path.unlink()


@pytest.mark.parametrize("in_a_clone", [False, True])
@pytest.mark.parametrize(("gone", "stays"), [("rex", "bella"), ("bella", "rex")])
def test_two_dogs_with_one_id_are_withdrawn_apart(namesakes, raw, gone, stays, in_a_clone):
    cli = namesakes
    assert (cli.status()["patients"], len(set(cli.films("split").values()))) == (2, 1)
    assert "do not match" in str(cli.problems("notes"))
    assert "fits 2 patients" in cli("withdraw", "1", fails=True)
    cli("withdraw", f"{gone}.dcm")
    left = {path.name for path in cli.study.inbox.rglob("*.dcm")}
    assert left == {f"{stays}.dcm", f"{stays}-vd.dcm"}
    if in_a_clone:
        forget_files(cli)
    for seed, (name, tags) in enumerate({"rex": REX, "bella": BELLA}.items()):
        dicom(raw / "later" / name, noise(10 + seed), PatientID="1", **tags)
    status = cli.add(raw / "later").run().status()
    assert (status["images"], status["patients"]) == (2, 1)
    assert "withdrawn" in cli.problems("refused")[gone]
    assert not re.search("(?i)smith|jones|2015-01|2019-07", cli.study.manifest.read_text())


def test_a_row_for_a_shared_id_goes_to_neither_dog(namesakes, raw):
    table(raw / "echo.csv", ["patient", "date", "la_ao"], [(1, "2024-01-01", 2)])
    assert not any(namesakes.add(raw / "echo.csv").run().films("echo").values())
    assert "several animals have this id" in namesakes.problems("refused")["echo.csv"]


@pytest.mark.parametrize(("words", "patients"), [(("a", "A "), 1), (("a", "b"), 2)])
def test_a_table_of_identities_settles_the_doubt(namesakes, raw, words, patients):
    routine = table(raw / "ids.csv", ["image", "patient"], [("rex.dcm", 1), ("bella.dcm", 1)])
    assert namesakes.add(routine).run().status()["patients"] == 2
    rows = zip(("rex.dcm", "bella.dcm"), words, strict=True)
    namesakes.add(table(raw / "who.csv", ["image", "identity"], rows)).run()
    assert (namesakes.status()["patients"], namesakes.problems("notes")) == (patients, {})


@pytest.mark.parametrize(
    ("other", "patients", "doubt"),
    [
        ({"PatientName": "REX"}, 1, False),
        ({"PatientBirthDate": "20150110"}, 1, False),
        ({"PatientName": "", "PatientSex": "O", "PatientBirthDate": ""}, 1, False),
        ({"PatientName": "Smith^Max"}, 2, True),  # a littermate under the owner's number
        ({"PatientBirthDate": "20080101"}, 2, True),  # the owner's earlier Rex
        ({"InstitutionName": "North Vets Ltd"}, 1, False),
        ({"InstitutionName": "South"} | BELLA, 2, False),
        ({"InstitutionName": ""} | BELLA, 2, False),
        ({"InstitutionName": "South", "PatientID": "99"}, 2, True),  # referred
    ],
)
def test_what_the_tags_show(cli, raw, other, patients, doubt):
    tags = REX | {"PatientID": "1", "InstitutionName": "North"}
    cli.add(dicom(raw / "a", noise(0), **tags), "--split", "test").run()
    cli.add(dicom(raw / "b", noise(1), **tags | other), "--split", "train").run()
    assert (cli.status()["patients"], bool("same dog" in str(cli.problems("notes")))) == (
        patients,
        doubt,
    )
    assert cli.films("split")["b"] == ("test" if doubt or patients == 1 else "train")


def test_an_anonymisers_filler_joins_nobody(cli, raw):
    filler = {"PatientName": "Subject", "PatientBirthDate": "20000101", "StudyInstanceUID": "1.2"}
    for n in range(12):
        filler["PatientSex"] = "MF"[n % 2]
        dicom(raw / str(n), noise(n), PatientID=str(n % 6), InstitutionName="NS"[n // 6], **filler)
    assert (cli.add(raw).run().status()["patients"], cli.problems("notes")) == (12, {})


def test_one_site_may_have_worthless_ids(cli, raw):
    for n in range(4):
        dicom(raw / str(n), noise(n), PatientID="1", InstitutionName=["North", "South"][n // 2])
    set_params(cli.root, ingest={"ignore_tags_at": {"South": ["patient"], "East": ["view"]}})
    assert groups(cli.add(raw).run().films("patient")) == [["0", "1"], ["2"], ["3"]]
    assert "'East', which is the site of no film" in cli.problems("notes")["params.yaml"]


def test_a_word_settles_only_its_own_doubt(namesakes, raw):
    for seed, name in enumerate(("Max", "Luna"), 20):
        dicom(raw / "more" / f"{name}.dcm", noise(seed), PatientID="2", PatientName=name)
    rows = [("rex.dcm", "a"), ("bella.dcm", "b"), ("more/max.dcm", "a"), ("more/luna.dcm", "b")]
    namesakes.add(raw / "more").run().add(table(raw / "who.csv", ["image", "identity"], rows)).run()
    assert (namesakes.status()["patients"], namesakes.problems("notes")) == (4, {})


def test_a_dog_with_a_new_id_at_each_visit_stays_in_one_split(cli, raw):
    for dog, visit in product(range(8), range(6)):
        tags = REX | {"PatientName": f"Dog{dog}", "StudyDate": f"202{visit}0101"}
        dicom(raw / f"{dog}-{visit}", noise(10 * dog + visit), PatientID=f"{dog}{visit}", **tags)
    splits = cli.add(raw).run().films("split")
    assert len({(name[0], split) for name, split in splits.items()}) == 8
    assert "one name and birth date" in str(cli.problems("notes"))


@pytest.mark.parametrize(
    ("first", "then"), [("North", "North Vets Ltd"), ("", "North"), ("North", "")]
)
def test_a_withdrawn_dog_stays_out_under_another_spelling_of_its_site(cli, raw, first, then):
    cli.add(dicom(raw / "a.dcm", noise(0), PatientID="1", InstitutionName=first, **REX)).run()
    cli("withdraw", "a.dcm")
    cli.add(dicom(raw / "b.dcm", noise(1), PatientID="1", InstitutionName=then, **REX)).run()
    assert (cli.films(), "withdrawn" in cli.problems("refused")["b.dcm"]) == ({}, True)


def test_a_bare_surname_does_not_join_littermates(cli, raw):
    for seed, name in enumerate(("Smith", "Smith^Rex", "Smith^Max")):
        dicom(raw / str(seed), noise(seed), PatientID="1", PatientName=name)
    assert cli.add(raw).run().status()["patients"] == 3


def test_an_id_that_a_whole_site_shares_is_no_evidence(cli, raw):
    for n in range(40):
        dicom(raw / str(n), noise(n), PatientID="1", PatientName=f"Dog{n // 2}")
    cli.add(raw).run()
    assert (cli.status()["patients"], "an id that 20 dogs share" in str(cli.problems("notes"))) == (
        20,
        True,
    )


@pytest.mark.parametrize(
    "other",
    [{"PatientSpeciesDescription": "Feline"}, {"InstitutionName": "South", "ViewPosition": "VD"}],
)
def test_an_animal_that_was_set_aside_keeps_its_echo(cli, raw, other):
    tags = {"PatientID": "1", "InstitutionName": "North", "StudyDate": "20240101"}
    dicom(raw / "dog", noise(0), PatientSpeciesDescription="Canine", **tags)
    dicom(raw / "other", noise(1), **tags | other)
    table(raw / "echo.csv", ["patient", "date", "la_ao"], [(1, "2024-01-01", 2)])
    assert (cli.add(raw).run().films("echo"), "echo.csv" in cli.problems("refused")) == (
        {"dog": {}},
        True,
    )


def test_a_corrected_id_leaves_the_other_dogs_weight_behind(cli, raw):
    ids = table(raw / "ids.csv", ["image", "patient"], [("a.png", 1), ("b.png", 1)])
    weights = table(raw / "dogs.csv", ["patient", "weight_kg"], [(1, 40)])
    cli.add(film(raw / "a.png", 0), film(raw / "b.png", 1), ids, weights).run()
    cli.add(table(raw / "fix.csv", ["image", "patient"], [("b.png", 2)])).run()
    assert cli.films("weight_kg") == {"a.png": 40, "b.png": None}


def test_a_clone_keeps_the_doubts_and_views_that_it_cannot_see_for_itself(cli, raw):
    for n, view in enumerate(("RL", "LL")):
        dicom(raw / str(n), noise(n), PatientID=f"1{n}", StudyInstanceUID="1.2", ViewPosition=view)
    before = load_cohort(cli.add(raw).run().study).radiographs
    forget_files(cli)
    cli.add(table(raw / "more.csv", ["image", "species"], [(image, "dog") for image in before]))
    assert load_cohort(cli.run().study).radiographs == before
    assert any(film.maybe_same for film in before.values())
