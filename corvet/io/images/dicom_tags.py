"""The few tags that Corvet reads. A flaw in one costs that tag alone."""

from contextlib import suppress
from datetime import date
from typing import Any

from pydicom import Dataset

from corvet.domain.breeds import breed_of
from corvet.domain.traits import AGES, WEIGHTS, Tags, Traits, age_on, plausible
from corvet.domain.vocabulary import sex_of, years_of
from corvet.io.images import dicom_codes
from corvet.io.images.dicom_values import number

EARLIEST, LATEST = date(1901, 1, 1), date(2999, 1, 1)  # 1900-01-01 stands for no date

CODE_LISTS = {
    "PatientSpeciesCodeSequence": dicom_codes.SPECIES,
    "PatientBreedCodeSequence": dicom_codes.BREEDS,
    "ViewCodeSequence": dicom_codes.VIEWS,
    "AnatomicRegionSequence": dicom_codes.BODY_PARTS,
}


def read_tags(dataset: Dataset) -> Tags:
    def text(*keywords: str) -> str:
        return next(filter(None, (_text(dataset, keyword) for keyword in keywords)), "")

    day = _date(text("AcquisitionDate", "StudyDate", "SeriesDate", "ContentDate"))
    born = _date(text("PatientBirthDate"))
    breed = text("PatientBreedDescription", "PatientBreedCodeSequence")
    return Tags(
        patient=text("PatientID"),
        name=text("PatientName"),
        born=born,
        institution=text("InstitutionName", "IssuerOfPatientID"),
        study_uid=text("StudyInstanceUID"),
        modality=text("Modality"),
        species=text("PatientSpeciesCodeSequence", "PatientSpeciesDescription"),
        breed=breed,
        view=text("ViewCodeSequence", "ViewPosition"),
        body_part=text("AnatomicRegionSequence", "BodyPartExamined"),
        description=text("SeriesDescription"),
        protocol_name=text("ProtocolName"),
        study_description=text("StudyDescription"),
        traits=Traits(
            date=day,
            age_years=age_on(day, born) or plausible(years_of(text("PatientAge")), AGES),
            sex=sex_of(text("PatientSex")),
            weight_kg=plausible(number(dataset, "PatientWeight"), WEIGHTS),
            breed=breed_of(breed),
        ),
    )


def _text(dataset: Dataset, keyword: str) -> str:
    with suppress(Exception):  # pydicom parses a value only now, and has no one error for it
        value: Any = dataset.get(keyword) or ""
        if keyword in CODE_LISTS:
            value = " and ".join(_meaning(item, CODE_LISTS[keyword]) for item in value[:5])
        return str(value).strip()[:200]
    return ""


def _meaning(item: Dataset, groups: tuple[int, ...]) -> str:
    code, scheme = item.get("CodeValue", ""), item.get("CodingSchemeDesignator", "")
    return dicom_codes.meaning_of(code, scheme, groups) or str(item.get("CodeMeaning", ""))


def _date(text: str) -> date | None:
    with suppress(ValueError):
        day = date.fromisoformat(text.replace(".", "-"))
        return day if EARLIEST < day < LATEST else None
    return None
