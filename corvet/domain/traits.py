"""What is known of a film beside its pixels."""

import datetime
from typing import Literal, Self

from corvet.util.documents import Document

AGES, WEIGHTS = (0, 120), (0.05, 400)  # years and kg; anything else is a slip

# A lateral is named by the side on which the patient lies.
View = Literal["right lateral", "left lateral", "lateral", "VD", "DV", "frontal", "oblique"]
Side = Literal["right", "left"]


class Traits(Document):
    """All that a study shares of a film's tags and tables. None of it is free text."""

    date: datetime.date | None = None  # shifted, everywhere but in the private store
    age_years: float | None = None
    sex: str | None = None
    weight_kg: float | None = None
    breed: str | None = None
    view: View | None = None

    @property
    def side(self) -> Side | None:
        sides: dict[View | None, Side] = {"right lateral": "right", "left lateral": "left"}
        return sides.get(self.view)

    def over(self, other: Self) -> Self:
        """Take each trait from these where it is known, and otherwise from `other`."""
        return other.model_copy(update={key: value for key, value in self if value is not None})

    def shifted(self, days: int) -> Self:
        return self.model_copy(update={"date": self.date and self.date + datetime.timedelta(days)})


class Tags(Document):
    """A DICOM file's tags. They identify the patient, so they stay in the private store."""

    patient: str = ""
    name: str = ""
    born: datetime.date | None = None
    institution: str = ""
    study_uid: str = ""
    modality: str = ""
    species: str = ""
    breed: str = ""
    view: str = ""
    body_part: str = ""
    description: str = ""  # of the series
    protocol_name: str = ""
    study_description: str = ""
    traits: Traits = Traits()


class Stated(Document):
    """What a table says that a film shows. It outranks the tags."""

    species: str = ""
    view: str = ""
    body_part: str = ""

    def over(self, other: Self) -> Self:
        return other.model_copy(update={key: value for key, value in self if value})


def plausible(value: float | None, bounds: tuple[float, float]) -> float | None:
    return round(value, 2) if value is not None and bounds[0] < value <= bounds[1] else None


def age_on(day: datetime.date | None, born: datetime.date | None) -> float | None:
    """The age is rounded to a tenth of a year, so that it does not give the birthday away."""
    return plausible(round((day - born).days / 365.25, 1), AGES) if day and born else None
