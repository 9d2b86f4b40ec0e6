"""What is known of a film beside its pixels."""

import datetime
from typing import Self

from corvet.util.documents import Document

AGES, WEIGHTS = (0, 120), (0.05, 400)  # years and kg; anything else is a slip


class Traits(Document):
    """The allow-list: all that a study shares of a film's tags and tables. None is free text."""

    date: datetime.date | None = None  # shifted, everywhere but in the private store
    age_years: float | None = None
    sex: str | None = None
    weight_kg: float | None = None
    breed: str | None = None

    def over(self, other: Self) -> Self:
        return other.model_copy(update={key: value for key, value in self if value is not None})

    def shifted(self, days: int) -> Self:
        return self.model_copy(update={"date": self.date and self.date + datetime.timedelta(days)})


class Tags(Document):
    """As a DICOM file has them. They identify, so they stay in the private store."""

    patient: str = ""
    institution: str = ""
    modality: str = ""
    species: str = ""
    view: str = ""
    body_part: str = ""
    description: str = ""
    traits: Traits = Traits()


def plausible(value: float | None, bounds: tuple[float, float]) -> float | None:
    return round(value, 2) if value is not None and bounds[0] < value <= bounds[1] else None


def age_on(day: datetime.date | None, born: datetime.date | None) -> float | None:
    """To a tenth of a year, which does not give the birthday away."""
    return plausible(round((day - born).days / 365.25, 1), AGES) if day and born else None
