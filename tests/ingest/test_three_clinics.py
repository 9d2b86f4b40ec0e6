"""Whole exports, whose true dogs, visits and views are known because they were made here."""

import random
from collections import defaultdict
from datetime import date, timedelta
from itertools import count

import pytest

from corvet.domain.cases import HeldOut, TrainingSet
from support import dicom, film, noise, points_with, reads_table, set_params, table

# Each clinic numbers its animals from 1, and says what a film shows in a way of its own.
CLINICS = {
    "North": {
        view: {"ViewPosition": tag} for view, tag in (("R", "RL"), ("L", "LL"), ("VD", "VD"))
    },
    "South": {
        "R": {"SeriesDescription": "Thorax R LAT", "ViewPosition": "AP"},
        "L": {"SeriesDescription": "ThoraxLLAT", "ViewPosition": "AP"},
        "VD": {"SeriesDescription": "Thorax V/D", "ViewPosition": "AP"},
    },
    "East": None,  # PNG files, and a table
}
VIEWS = {"R": "right lateral", "L": "left lateral", "VD": "VD"}


def partition(values):
    shared = defaultdict(set)
    for name, value in values.items():
        shared[value].add(name)
    return set(map(frozenset, shared.values()))


def write_export(raw, dice):
    """Gives the dog, visit, view, weight and echo that each wanted film should end with."""
    truth, seeds, listed, animals, echoes = {}, count(), [], [], []
    for clinic, spelling in CLINICS.items():
        for number in range(1, 11):
            is_cat = number > 8
            who = {"PatientID": str(number), "PatientName": f"{clinic}er^Pet{number}"}
            if clinic == "North":
                who["PatientSpeciesDescription"] = "Feline" if is_cat else dice.choice(["犬", ""])
            elif clinic == "South":
                who["PatientBreedDescription"] = "Siamese" if is_cat else "Beagle"
            for visit in range(1, dice.randint(1, 3) + 1):
                day = date(2020 + visit, 1, 1) + timedelta(dice.randrange(200))
                kg, la_ao = round(dice.uniform(5, 30), 1), round(dice.uniform(1.1, 2.4), 2)
                species = "cat" if is_cat and clinic == "East" else ""
                animals.append((clinic, number, day, kg, species))
                echoes.append((clinic, number, day + timedelta(dice.randint(-5, 5)), la_ao))
                views = ["R", "L", "VD"] if dice.random() < 0.8 else ["L", "VD"]
                for view in [*views, *["abdomen"] * (dice.random() < 0.3)]:
                    seed, part = next(seeds), "Abdomen" if view == "abdomen" else ""
                    name = f"{clinic}/IM{seed}" + ("" if spelling else ".png")
                    if spelling:
                        tags = who | spelling.get(view, spelling["R"]) | {"StudyDescription": part}
                        if view == "abdomen":
                            tags["SeriesDescription"] = "R LAT"
                        tags["InstitutionName"] = "" if view == "L" and "R" in views else clinic
                        tags |= {"StudyDate": f"{day:%Y%m%d}", "SpecificCharacterSet": "ISO_IR 192"}
                        dicom(raw / name, noise(seed), **tags)
                    else:
                        film(raw / name, seed)
                        listed.append(
                            (f"IM{seed}", clinic, number, day, VIEWS.get(view, "RL"), part)
                        )
                    if view in ("R", "L") and not is_cat:
                        echo = {"la_ao": la_ao} if view == views[0] else {}
                        truth[name] = (clinic, number), visit, VIEWS[view], kg, echo
    columns = ["File", "Clinic", "Patient ID", "Date", "View", "Body part"]
    table(raw / "East" / "films.csv", columns, listed)
    table(raw / "animals.csv", ["site", "patient", "date", "weight_kg", "species"], animals)
    table(raw / "echo.csv", ["site", "patient", "date", "la_ao"], echoes)
    return truth


@pytest.mark.parametrize("seed", range(2))
def test_an_export_of_three_clinics_ends_with_the_right_dogs_visits_and_views(cli, raw, seed):
    truth = write_export(raw, random.Random(seed))
    films = cli.add(raw).run().films()
    assert films.keys() == truth.keys()
    assert partition(cli.films("patient")) == partition({n: truth[n][0] for n in truth})
    for name, row in films.items():
        assert (row["visit"], row["view"], row["weight_kg"], row["echo"]) == truth[name][1:], name
    assert len({(row["patient"], row["split"]) for row in films.values()}) == 24
    assert "same dog" not in str(cli.problems("notes"))


@pytest.mark.parametrize("seed", range(8))
def test_no_evaluated_dog_was_trained_on_whatever_the_order_of_arrival(cli, raw, seed):
    dice, dog_of, arrivals = random.Random(seed), {}, []
    set_params(cli.root, gate={"min_labels": 2}, ingest={"test_share": 0.4})
    for dog in range(14):
        for n in range(3):
            name, pixels_seed = f"{dog}-{n}", 10 * dog + n
            dog_of[name] = dog
            if dog % 2:  # Only a table says whose these are, and it may come last.
                arrivals.append([film(raw / f"{name}.png", pixels_seed)])
                rows = [(name, f"t{dog}")]
                arrivals.append([table(raw / f"id-{name}.csv", ["image", "patient"], rows)])
            else:
                tags = {"PatientID": str(dog), "InstitutionName": dice.choice(["North", ""])}
                tags["PatientName"] = dice.choice([f"Dog{dog}", f"Dog{dog}", "", f"Dgo{dog}"])
                split = dice.choice([[], [], ["--split", "train"], ["--split", "test"]])
                arrivals.append([dicom(raw / f"{name}.dcm", noise(pixels_seed), **tags), *split])
            read = [(name, "ana", points_with(dice.uniform(8, 11)))]
            arrivals.append([reads_table(raw / f"read-{name}.csv", read)])
    dice.shuffle(arrivals)
    # Most studies have their films before most of their reads, and so have dogs left to score.
    arrivals.sort(key=lambda arrival: dice.random() + 0.5 * arrival[0].name.startswith("read"))
    trained, runs = set(), {*dice.sample(range(len(arrivals)), 5), len(arrivals) - 1}
    for n, arrival in enumerate(arrivals):
        cli.add(*arrival)
        if n in runs:
            cli.run("agreement", "gate", "split")
            trained |= TrainingSet.load(cli.study.training["points"]).labels.keys()
    dogs = {image: dog_of[name.split(".")[0]] for name, image in cli.films("image").items()}
    evaluated = {dogs[image] for image in HeldOut.load(cli.study.held_out).images}
    assert (bool(trained), bool(evaluated)) == (True, True)
    assert evaluated.isdisjoint(dogs[image] for image in trained)
