"""One stored film, as the study shares it."""

from typing import Literal

from pydantic import ConfigDict, Field

from corvet.domain.particulars import UNKNOWN, Particulars
from corvet.domain.traits import Traits
from corvet.errors import Cause
from corvet.util.documents import Document

# At ingestion, "train" is every patient who may be learnt from. Validation is drawn from them.
Split = Literal["train", "val", "test", "external"]
UNSEEN: tuple[Split, ...] = ("test", "external")  # No model learns from these.


class Radiograph(Document):
    """Patients and sites appear only as pseudonyms, and the date is shifted."""

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    id: str = ""
    width: int
    height: int
    pixel_spacing_mm: float | None = None
    synthetic: bool
    split: Split
    patient: str  # the id of a film, where nothing names the patient
    patient_ids: tuple[str, ...] = ()  # every pseudonym that its tags or a table gave it
    # Where several dogs have one id at a site, each has a pseudonym, which this maps to the id's.
    shared_ids: dict[str, str] = {}
    particulars: Particulars = Field(UNKNOWN, exclude_if=lambda given: given == UNKNOWN)
    maybe_same: tuple[str, ...] = ()  # films of other patients who may be the same dog
    site: str | None = None
    traits: Traits = Traits()
    set_aside: Cause | None = None
    perceptual_hash: str = Field("", alias="imprint")
    twins: tuple[str, ...] = ()  # near copies that were here when it came
    # The perceptual hash of a film that the starter learnt from, if this is a near copy of one.
    starter_twin: str = Field("", exclude_if=lambda given: not given)
    flaws: tuple[str, ...] = ()
    blanked: int | None = 0  # lines of text; None where it was not searched
    storage_version: int = 1
    redone: str = ""  # the hash of its pixels, where they have since been made again and differ

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def learnable(self) -> bool:
        return self.split not in UNSEEN
