"""Which films show one dog."""

import re
from collections import defaultdict

import pytest

from support import dicom, noise, set_params, table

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
    assert "withdrawn patient's id" in cli.problems("notes")["7"]


@pytest.fixture
def namesakes(cli, raw):
    for seed, (name, tags) in enumerate({"rex": REX, "bella": BELLA}.items()):
        dicom(raw / f"{name}.dcm", noise(seed), PatientID="1", StudyDate="20240101", **tags)
        dicom(raw / f"{name}-vd.dcm", noise(5 + seed), PatientID="1", ViewPosition="VD", **tags)
    return cli.add(raw).run()


@pytest.mark.parametrize(("gone", "stays"), [("rex", "bella"), ("bella", "rex")])
def test_two_dogs_with_one_id_are_withdrawn_apart(namesakes, raw, gone, stays):
    cli = namesakes
    assert (cli.status()["patients"], len(set(cli.films("split").values()))) == (2, 1)
    assert "do not match" in str(cli.problems("notes"))
    assert "fits 2 patients" in cli("withdraw", "1", fails=True)
    cli("withdraw", f"{gone}.dcm")
    left = {path.name for path in cli.study.inbox.rglob("*.dcm")}
    assert left == {f"{stays}.dcm", f"{stays}-vd.dcm"}
    for seed, (name, tags) in enumerate({"rex": REX, "bella": BELLA}.items()):
        dicom(raw / "later" / name, noise(10 + seed), PatientID="1", **tags)
    patients = cli.add(raw / "later").run().films("patient")
    assert groups(patients) == [sorted([f"{stays}.dcm", f"later/{stays}"])]
    assert "withdrawn" in cli.problems("refused")[gone]
    assert not re.search("(?i)smith|jones|2015-01|2019-07", cli.study.manifest.read_text())


def test_a_row_for_a_shared_id_goes_to_neither_dog(namesakes, raw):
    table(raw / "echo.csv", ["patient", "date", "la_ao"], [(1, "2024-01-01", 2)])
    assert not any(namesakes.add(raw / "echo.csv").run().films("echo").values())
    assert "several dogs have this id" in namesakes.problems("refused")["echo.csv"]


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
        dicom(raw / str(n), noise(n), PatientID=str(n % 6), InstitutionName="NS"[n // 6], **filler)
    assert (cli.add(raw).run().status()["patients"], cli.problems("notes")) == (12, {})


def test_one_site_may_have_worthless_ids(cli, raw):
    for n in range(4):
        dicom(raw / str(n), noise(n), PatientID="1", InstitutionName=["North", "South"][n // 2])
    set_params(cli.root, ingest={"ignore_tags_at": {"South": ["patient"], "East": ["view"]}})
    assert groups(cli.add(raw).run().films("patient")) == [["0", "1"], ["2"], ["3"]]
    assert "'East', which is the site of no film" in cli.problems("notes")["params.yaml"]
