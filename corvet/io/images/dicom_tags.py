"""The few tags that Corvet reads. A flaw in one costs that tag alone."""

from contextlib import suppress
from datetime import date
from typing import Any

from pydicom import Dataset

from corvet.domain.breeds import breed_of
from corvet.domain.traits import AGES, WEIGHTS, Tags, Traits, age_on, plausible
from corvet.domain.vocabulary import sex_of, years_of

EARLIEST, LATEST = date(1901, 1, 1), date(2999, 1, 1)  # 1900-01-01 stands for no date


def read_tags(dataset: Dataset) -> Tags:
    def text(*keywords: str) -> str:
        return next(filter(None, (_text(dataset, keyword) for keyword in keywords)), "")

    day = _date(text("AcquisitionDate", "StudyDate", "SeriesDate", "ContentDate"))
    stated = plausible(years_of(text("PatientAge")), AGES)
    return Tags(
        patient=text("PatientID"),
        institution=text("InstitutionName", "IssuerOfPatientID"),
        modality=text("Modality"),
        species=text("PatientSpeciesDescription", "PatientSpeciesCodeSequence"),
        view=text("ViewPosition", "ViewCodeSequence"),
        body_part=text("BodyPartExamined"),
        description=text("SeriesDescription"),
        traits=Traits(
            date=day,
            age_years=age_on(day, _date(text("PatientBirthDate"))) or stated,
            sex=sex_of(text("PatientSex")),
            weight_kg=plausible(_number(text("PatientWeight")), WEIGHTS),
            breed=breed_of(text("PatientBreedDescription", "PatientBreedCodeSequence")),
        ),
    )


def _text(dataset: Dataset, keyword: str) -> str:
    with suppress(Exception):  # pydicom parses a value only now, and has no one error for it
        value: Any = dataset.get(keyword) or ""
        return str(value[0].CodeMeaning if keyword.endswith("Sequence") else value).strip()[:200]
    return ""


def _date(text: str) -> date | None:
    with suppress(ValueError):
        day = date.fromisoformat(text.replace(".", "-"))
        return day if EARLIEST < day < LATEST else None
    return None


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return float(text)
    return None
