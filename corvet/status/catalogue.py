"""Each film of a study under the name that its owner knows. For this machine's screen alone."""

from typing import Literal, NamedTuple

from corvet.domain.cohort import Cohort
from corvet.domain.radiograph import Split
from corvet.domain.traits import View
from corvet.labelling.proposals import Prelabels
from corvet.study.folder import Study
from corvet.study.records import load_cohort
from corvet.study.store import open_store

LabelState = Literal["read", "disputed", "rejected", "pre-labelled", "unread"]


class Row(NamedTuple):
    image: str
    file: str | None
    patient: str
    site: str | None  # its pseudonym, as reports give it
    split: Split
    label: LabelState
    indices: dict[str, float]  # the readers' values, never a model's
    reason: str | None  # why it is disputed
    visit: int  # the patient's first is 1
    view: View | None
    weight_kg: float | None
    pixel_spacing_mm: float | None
    echo: dict[str, float]  # only on the film that stands for its visit


def catalogue(study: Study) -> list[Row]:
    cohort, prelabels = load_cohort(study), Prelabels.load(study.prelabels)
    with open_store(study) as store:
        names = store.original_names()
    rows = []
    for patient in cohort.patients.values():
        for number, visit in enumerate(patient.visits, 1):
            for film in visit.radiographs:
                labels, echo = cohort.labels.on(film.id), cohort.echo.images.get(film.id)
                row = Row(
                    image=film.id,
                    file=names.get(film.id),
                    patient=patient.id,
                    site=film.site,
                    split=cohort.splits.of(film),
                    label=_label_state(cohort, prelabels, film.id),
                    indices={n: value for label in labels for n, value in label.indices.items()},
                    reason=next((label.reason for label in labels if label.disputed), None),
                    visit=number,
                    view=film.traits.view,
                    weight_kg=film.traits.weight_kg,
                    pixel_spacing_mm=film.pixel_spacing_mm,
                    echo={str(name): value for name, value in echo.values.items()} if echo else {},
                )
                rows.append(row)
    return sorted(rows, key=lambda row: row.file or row.image)


def _label_state(cohort: Cohort, prelabels: Prelabels, image: str) -> LabelState:
    if labels := cohort.labels.on(image):
        return "disputed" if any(label.disputed for label in labels) else "read"
    if image in cohort.labels.rejected:
        return "rejected"
    return "pre-labelled" if prelabels.covers(image) else "unread"
