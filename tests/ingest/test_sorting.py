"""Only evidence sets a film aside, and a user can overrule it for one file or one site."""

import shutil

import pytest
from pydicom import Dataset

from corvet.domain.anatomy import views_in
from support import dicom, film, mat, noise, set_params, table


def coded(value, scheme="SCT", meaning="?"):
    item = Dataset()
    item.CodeValue, item.CodingSchemeDesignator, item.CodeMeaning = value, scheme, meaning
    return [item]


SET_ASIDE = [
    ("view", {"SeriesDescription": "Thorax V/D"}),
    ("view", {"SeriesDescription": "ThoraxVD"}),
    ("view", {"SeriesDescription": "THORAX_DV2"}),
    ("view", {"SeriesDescription": "CanineThoraxVD"}),
    ("view", {"SeriesDescription": "Thorax Ventral-Dorsal"}),
    ("body part", {"SeriesDescription": "Spine Thoracic Lat"}),
    ("species", {"ProtocolName": "Feline Thorax LAT"}),
    ("species", {"PatientID": "7", "PatientSpeciesDescription": "Feline"}),
    ("species", {"PatientID": "7"}),
    ("view", {"ProtocolName": "Thorax VD"}),
    ("view", {"SeriesDescription": "Thorax VD", "ViewPosition": "LL"}),
    ("view", {"SeriesDescription": "Thorax VD + lat", "ViewPosition": "VD"}),
    ("view", {"ViewCodeSequence": coded("442441009")}),
    ("body part", {"StudyDescription": "Abdomen 2 view"}),
    ("body part", {"BodyPartExamined": "TLSPINE"}),
    ("body part", {"BodyPartExamined": "BLADDER"}),
    ("body part", {"SeriesDescription": "Thoracic spine lateral"}),
    ("body part", {"AnatomicRegionSequence": coded("818981001")}),
    ("body part", {"AnatomicRegionSequence": coded("T-11503", "SRT")}),
    ("body part", {"AnatomicRegionSequence": coded("1", "99LOCAL", "Pelvis")}),
    ("species", {"PatientBreedDescription": "Maine Coon"}),
    ("species", {"PatientBreedDescription": "Domestic Short Hair"}),
    ("species", {"PatientBreedDescription": "DSH", "PatientSpeciesDescription": "Small animal"}),
    ("species", {"PatientSpeciesDescription": "고양이"}),
    ("species", {"PatientSpeciesCodeSequence": coded("36571002")}),
]
KEPT = [
    *((None, {"PatientSpeciesDescription": word}) for word in ("개", "犬", "Small animal", "Zork")),
    *((None, {"PatientBreedDescription": word}) for word in ("Maltese", "Siberian", "Mixed breed")),
    (None, {"ProtocolName": "Cat or small dog"}),
    (None, {"ProtocolName": "Feline thorax", "PatientBreedDescription": "Chihuahua"}),
    (None, {"PatientSpeciesDescription": "Rat terrier"}),
    (None, {"StudyDescription": "Thorax and abdomen, VD and lateral"}),
    (None, {"StudyDescription": "Abdomen 2 view", "BodyPartExamined": "CHEST"}),
    (None, {"AnatomicRegionSequence": coded("T-D3000", "SRT")}),
    ("lateral", {"StudyDescription": "Panoramica LL"}),
    ("right lateral", {"ViewCodeSequence": coded("399198007")}),
    ("left lateral", {"ViewPosition": "Right-left lateral"}),
    ("left lateral", {"SeriesDescription": "ThoraxLAT", "ViewPosition": "LL"}),
]


def test_tags_set_a_film_aside_only_when_they_speak(cli, raw):
    for n, (_, tags) in enumerate(SET_ASIDE + KEPT):
        dicom(raw / str(n), noise(n), SpecificCharacterSet="ISO_IR 192", **tags)
    refused, views = cli.add(raw).run().problems("refused"), cli.films("view")
    for n, (aspect, tags) in enumerate(SET_ASIDE):
        assert f"its {aspect} is" in refused.get(str(n), ""), tags
    for n, (view, tags) in enumerate(KEPT, len(SET_ASIDE)):
        assert views.get(str(n), "set aside") == view, tags


@pytest.mark.parametrize(
    ("text", "views"),
    [
        ("Thorax R lat", {"right lateral"}),
        ("lateral (left)", {"left lateral"}),
        ("Le-Rt lateral", {"right lateral"}),
        ("Rt-Le lateral", {"left lateral"}),
        ("right and left lateral", {"lateral"}),
        ("R/L lateral", {"lateral"}),
        ("ventro-dorsal", {"VD"}),
        ("right lateral oblique", {"oblique"}),
        ("left shoulder", set()),
        ("pall", set()),
    ],
)
def test_a_view_is_read_from_free_text(text, views):
    assert views_in(text) == views


@pytest.mark.parametrize("column", [("species", "Feline"), ("breed", "Persian")])
def test_a_table_sets_a_cat_aside_and_a_correction_brings_it_back_with_its_read(cli, raw, column):
    for n, name in enumerate("ab"):
        dicom(raw / f"{name}.dcm", noise(n), PatientID=name)
        mat(raw / f"{name}.mat", 9)
    table(raw / "animals.csv", ["patient", column[0]], [("a", column[1])])
    assert (list(cli.add(raw).run().films()), cli.status()["labelled"]) == (["b.dcm"], 1)
    assert f"its species is '{column[1]}'" in cli.problems("refused")["a.dcm"]
    shutil.rmtree(cli.study.inbox)
    cli.add(table(raw / "fix.csv", ["patient", "species"], [("a", "Canine")])).run()
    assert (cli.status()["labelled"], cli.problems("refused")) == (2, {})


def test_one_file_or_one_site_can_be_corrected(cli, raw):
    for n in range(4):
        dicom(
            raw / f"IM{n}", noise(n), ViewPosition="AP", InstitutionName=["North", "South"][n // 2]
        )
    film(raw / "e.png", 9)
    assert list(cli.add(raw).run().films()) == ["e.png"]
    rows = [("IM0", "left lateral"), ("IM1", "sideways"), ("e.png", "DV")]
    cli.add(table(raw / "views.csv", ["image", "view"], rows)).run()
    assert cli.films("view") == {"IM0": "left lateral"}
    assert "'sideways' is not known" in cli.problems("notes")["views.csv"]
    site = cli.problems("refused")["IM2"].split()[-1]
    set_params(cli.root, ingest={"ignore_tags_at": {site: ["view"]}})
    assert cli.run().films("view") == {"IM0": "left lateral", "IM2": None, "IM3": None}
    assert cli.problems("refused").keys() == {"IM1", "e.png"}
