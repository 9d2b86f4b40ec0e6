"""The lists of labelled films that a model learns from, and that are held out to judge it."""

from corvet.domain.echo import Finding
from corvet.domain.label import Label
from corvet.domain.protocol import Kind
from corvet.domain.radiograph import Split
from corvet.domain.read import Drawing
from corvet.domain.traits import Traits, View
from corvet.util.documents import Document, Record


class TrainingSet(Record):
    """It holds no more than one task's training needs, so that nothing else makes it stale."""

    synthetic: bool = False
    labels: dict[str, Drawing] = {}
    validation: dict[str, Drawing] = {}  # watched each epoch, and never learnt from
    unread: list[str] = []  # for self-training
    redone: dict[str, str] = {}  # the hashes of films whose pixels have changed under their id


class Case(Document):
    image: str
    patient: str
    split: Split
    label: Label
    site: str | None = None
    traits: Traits = Traits()


class EchoCase(Document):
    image: str
    patient: str
    split: Split
    site: str | None
    view: View | None = None
    finding: Finding
    readers: dict[str, float]  # their indices, where the film has undisputed labels


class HeldOut(Record):
    synthetic: bool = False
    cases: dict[Kind, list[Case]] = {}
    echo: list[EchoCase] = []
    linked: int = 0  # images left out, as their patient is in another split too
    starter_learnt: int = 0  # and as the starter has learnt from their patient
    assisted: int = 0  # and as their only reads began from a pre-label
    redone: dict[str, str] = {}

    @property
    def images(self) -> list[str]:
        labelled = (case.image for cases in self.cases.values() for case in cases)
        return sorted({*labelled, *(case.image for case in self.echo)})
