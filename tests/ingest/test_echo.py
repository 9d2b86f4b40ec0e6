import shutil
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corvet.domain.echo import Findings
from corvet.io.tables.dates import proven_orders, to_date
from support import Bench, film, set_params, table

FILMS = [("a.png", "007", "2024-01-10"), ("b.png", "007", "2024-06-01"), ("c.png", "7", "")]


@pytest.fixture
def clinic(bench, raw):
    for n, (name, *_) in enumerate(FILMS):
        film(raw / name, n)
    table(raw / "films.csv", ["File", "Patient ID", "Date"], FILMS)
    return bench.add(raw)


def findings(bench, raw):
    found = Findings.load(bench.study.echo).images
    return {name: found[row.image] for name, row in bench.rows(raw).items() if row.image in found}


def echo(bench, raw, header, *rows):
    return findings(bench.add(table(raw / "echo.csv", header, rows)).run(), raw)


def test_an_echo_goes_to_the_nearest_film_within_the_limit(clinic, raw):
    rows = [("007", "2024-05-12", 1.5), ("007", "2024-06-03", 1.7), ("007", "2024-02-20", 1.9)]
    found = echo(
        clinic,
        raw,
        ["patient", "date", "LA:Ao"],
        *rows,
        ("7", "2024-01-01", 1),
        ("8", "2024-01-01", 1),
    )
    assert {name: (one.values, one.days) for name, one in found.items()} == {
        "b.png": ({"la_ao": 1.7}, 2)
    }
    assert "41 days from the nearest film" in clinic.notes()
    assert "no film has this patient" in clinic.refused()["echo.csv"]
    for days, films in ((41, ["a.png", "b.png"]), (1, [])):
        set_params(clinic.root, echo={"max_days": days})
        assert list(findings(clinic.run(), raw)) == films
    assert "2024" not in clinic.study.echo.read_text()


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        (["LVIDDN"], [1.7]),
        (["lvidd_cm", "weight_kg"], [3.345, 10]),
        (["LVIDd (mm)", "Body weight [kg]"], [33.45, 10]),
        (["LVIDd", "Weight, lbs"], [33.45, 22.05]),
        (["LVIDd", "BW (g)", "nLVIDd"], ["3,3450", 10000, "1,70"]),
    ],
)
def test_every_spelling_gives_the_published_example(clinic, raw, header, cells):
    (found,) = echo(clinic, raw, ["image", *header], ("a.png", *cells)).values()
    assert (found.values, found.reaches({"lviddn": 1.7})) == ({"lviddn": 1.7}, True)


@pytest.mark.parametrize(
    ("header", "cells", "why"),
    [
        (["lvidd_cm", "weight_kg"], [33.4, 10], "column lvidd_cm: '33.4' is outside 0.8 to 9 cm"),
        (["lvidd_mm", "weight_kg"], [3.3, 10], "Check the value and its unit"),
        (["lvidd_cm", "weight"], [3.3, 10], "Name one weight_kg or weight_lb"),
        (["lvidd_cm", "weight_kg", "lviddn"], [3.3, 22, 1.7], "not the 1.33 that LVIDd and weight"),
        (["la_ao", "LVIDd (in)"], ["", 1.3], "'LVIDd (in)' is not used"),
        (["la_ao"], [16], "outside 0.5 to 5"),
        (["la_ao", "date"], [1.6, "03/04/2024"], "the day or the month first"),
        (["la_ao", "date"], [1.6, "March 2024"], "not a whole date"),
    ],
)
def test_a_doubtful_row_is_refused_with_its_cause(clinic, raw, header, cells, why):
    assert echo(clinic, raw, ["image", *header], ("a.png", *cells)) == {}
    assert why in clinic.refused()["echo.csv"]


def test_a_mended_date_replaces_the_wrong_one(clinic, raw):
    assert list(echo(clinic, raw, ["patient", "date", "la_ao"], ("007", "2024-01-06", 2))) == [
        "a.png"
    ]
    assert list(echo(clinic, raw, ["patient", "date", "la_ao"], ("007", "2024-06-01", 2))) == [
        "b.png"
    ]


def test_two_values_for_one_echo_are_both_refused(clinic, raw):
    assert echo(clinic, raw, ["image", "la_ao"], ("a.png", 1.2), ("a.png", 1.9)) == {}
    assert "two rows differ" in clinic.refused()["echo.csv"]


def test_sites_keep_their_patients_apart_under_pseudonyms(bench, raw):
    for n, site in enumerate(["North", "South"]):
        film(raw / site / "a.png", n)
        table(
            raw / site / "films.csv",
            ["image", "patient", "date", "breed"],
            [("a.png", 1, "2024-01-01", "Pug")],
        )
        bench.add(raw / site, site=site.lower())
    book = openpyxl.Workbook()
    for row in (
        ["Echo lab"],
        [],
        ["Site", "Dog ID", "Echo date", "LA/Ao"],
        ["SOUTH", 1, date(2024, 1, 3), 1.8],
    ):
        book.active.append(row)
    book.save(raw / "echo.xlsx")
    found = findings(bench.add(raw / "echo.xlsx").run(), raw)
    assert {name: one.breed for name, one in found.items()} == {"South/a.png": "pug"}
    assert len({row.site for row in bench.rows(raw).values()}) == 2
    assert "south" not in bench.study.manifest.read_text().lower()


def test_an_emptied_inbox_and_a_clone_lose_nothing(clinic, raw, tmp_path):
    echo(clinic, raw, ["patient", "date", "la_ao"], ("007", "2024-01-11", 1.5))
    before = clinic.study.echo.read_text()
    shutil.rmtree(clinic.study.inbox)
    clone = shutil.copytree(
        clinic.root, tmp_path / "clone", ignore=shutil.ignore_patterns(".corvet")
    )
    for one in (clinic, Bench(clone)):
        assert ("1.5" in before, one.run().study.echo.read_text()) == (True, before)


@given(
    st.lists(st.dates(date(2000, 1, 1), date(2040, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(
        [
            "%Y-%m-%d",
            "%Y%m%d",
            "%Y/%m/%d 14:05",
            "%d.%m.%Y",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d %b %Y",
            "%B %d, %Y",
            "%d-%b-%y",
        ]
    ),
)
def test_a_date_is_read_rightly_or_not_at_all(days, spelling):
    cells = [day.strftime(spelling) for day in days]
    unproven = "/%Y" in spelling and all(day.day <= 12 for day in days)
    for day, cell in zip(days, cells, strict=True):
        if unproven and day.day != day.month:
            with pytest.raises(ValueError, match="day or the month first"):
                to_date(cell, proven_orders(cells))
        else:
            assert to_date(cell, proven_orders(cells)) == day
