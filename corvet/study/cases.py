"""Lists of labelled images: what a model learns from, and what is held out to judge it."""

from collections.abc import Iterable

from corvet.documents import Document, Record
from corvet.labels.consensus import Label, Labels
from corvet.labels.reads import NamedPoints
from corvet.study.manifest import Manifest, Split


class TrainingSet(Record):
    """No more than training needs, so that nothing else can make a model stale."""

    synthetic: bool = False
    points: dict[str, NamedPoints] = {}


class Case(Document):
    image: str
    patient: str
    split: Split
    label: Label


class HeldOut(Record):
    synthetic: bool = False
    cases: list[Case] = []
    linked: int = 0  # labelled images left out, as their patient is in another split too


def learnable_images(manifest: Manifest, labels: Labels) -> list[str]:
    """The one rule for what any model may learn from."""
    return [
        image
        for image, label in labels.labels.items()
        if manifest.learnable(image) and not label.disputed
    ]


def training_set(images: Iterable[str], manifest: Manifest, labels: Labels) -> TrainingSet:
    points = {image: labels.labels[image].points for image in sorted(images)}
    synthetic = any(manifest.images[image].synthetic for image in points)
    return TrainingSet(synthetic=synthetic, points=points)
