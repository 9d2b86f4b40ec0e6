"""Lists of labelled images: what a model learns from, and what is held out to judge it."""

import math
from collections.abc import Iterable, Mapping, Sequence

from corvet.domain.echo import Finding
from corvet.domain.label import Label
from corvet.domain.manifest import Manifest, Split
from corvet.domain.protocol import Kind
from corvet.domain.read import Drawing
from corvet.domain.traits import Traits
from corvet.util.documents import Document, Record

FEWEST_UNREAD, MOST_UNREAD = 8, 64  # for self-training from a few labels
FEWEST_WATCHED = 16


class TrainingSet(Record):
    """Of one kind. No more than training needs, so that nothing else can make a model stale."""

    synthetic: bool = False
    labels: dict[str, Drawing] = {}
    validation: dict[str, Drawing] = {}  # watched each epoch, and never learnt from
    unread: list[str] = []  # for self-training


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
    finding: Finding
    readers: dict[str, float]  # their indices, where the film has undisputed labels


class HeldOut(Record):
    synthetic: bool = False
    cases: dict[Kind, list[Case]] = {}
    echo: list[EchoCase] = []
    linked: int = 0  # images left out, as their patient is in another split too
    starter_learnt: int = 0  # and as the starter has learnt from their patient

    @property
    def images(self) -> list[str]:
        labelled = (case.image for cases in self.cases.values() for case in cases)
        return sorted({*labelled, *(case.image for case in self.echo)})


def learnable_images(manifest: Manifest, labels: Mapping[str, Label]) -> list[str]:
    """The one rule for what any model may learn from."""
    return [
        image for image, label in labels.items() if manifest.learnable(image) and not label.disputed
    ]


def unread_images(manifest: Manifest, labels: Mapping[str, Label]) -> list[str]:
    """Those outside the test set."""
    return [one for one in manifest.images if manifest.learnable(one) and one not in labels]


def training_set(
    images: Iterable[str],
    manifest: Manifest,
    labels: Mapping[str, Label],
    *,
    unread: Sequence[str],
    validation: Sequence[str] = (),
) -> TrainingSet:
    def drawings(names: Iterable[str]) -> dict[str, Drawing]:
        return {n: Drawing(points=labels[n].points, regions=labels[n].regions) for n in names}

    taught = drawings(sorted(images))
    # A power of two, so that a few new images do not make a model stale.
    offered = min(len(unread), max(MOST_UNREAD, 4 * len(taught)))
    pool = sorted(unread[: 2 ** int(math.log2(offered))]) if offered >= FEWEST_UNREAD else []
    # No more than costs a fifteenth of an epoch to look at.
    watched = sorted(validation)[: max(FEWEST_WATCHED, len(taught) // 5)]
    return TrainingSet(
        synthetic=any(manifest.images[image].synthetic for image in (*taught, *pool)),
        labels=taught,
        validation=drawings(watched),
        unread=pool,
    )
