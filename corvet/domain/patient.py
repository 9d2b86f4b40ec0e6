"""Patients and their visits."""

import datetime
from dataclasses import dataclass

from corvet.domain.echo import Finding
from corvet.domain.radiograph import Radiograph
from corvet.domain.traits import Traits


@dataclass(frozen=True, eq=False)
class Visit:
    """A patient on one date. A film with no date is a visit of its own."""

    date: datetime.date | None  # shifted, like the films'
    radiographs: list[Radiograph]  # the best first, by `Cohort.preference`
    film: Radiograph | None  # the one that stands for the visit, unless readers rejected them all
    echo: Finding | None

    @property
    def traits(self) -> Traits:
        """The age, the weight and the rest, each from the best film that gives it."""
        traits = Traits()
        for film in self.radiographs:
            traits = traits.over(film.traits)
        return traits


@dataclass(frozen=True, eq=False)
class Patient:
    """One animal."""

    id: str  # a pseudonym, or the id of a film where nothing names the patient
    visits: list[Visit]  # by date, with any undated ones last

    @property
    def radiographs(self) -> list[Radiograph]:
        return [film for visit in self.visits for film in visit.radiographs]
