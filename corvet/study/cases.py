"""Lists of labelled images: what a model learns from, and what is held out to judge it."""

import math
from collections.abc import Iterable, Sequence

from corvet.documents import Document, Record
from corvet.labels.consensus import Label, Labels
from corvet.labels.reads import NamedPoints
from corvet.study.manifest import Manifest, Split

FEWEST_UNREAD, MOST_UNREAD = 8, 64  # for self-training from a few labels
FEWEST_WATCHED = 16


class TrainingSet(Record):
    """No more than training needs, so that nothing else can make a model stale."""

    synthetic: bool = False
    points: dict[str, NamedPoints] = {}
    validation: dict[str, NamedPoints] = {}  # watched each epoch, and never learnt from
    unread: list[str] = []  # for self-training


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


def unread_images(manifest: Manifest, labels: Labels) -> list[str]:
    """Those outside the test set."""
    return [one for one in manifest.images if manifest.learnable(one) and one not in labels.labels]


def training_set(
    images: Iterable[str],
    manifest: Manifest,
    labels: Labels,
    *,
    unread: Sequence[str],
    validation: Sequence[str] = (),
) -> TrainingSet:
    points = {image: labels.labels[image].points for image in sorted(images)}
    # A power of two, so that a few new images do not make a model stale.
    offered = min(len(unread), max(MOST_UNREAD, 4 * len(points)))
    pool = sorted(unread[: 2 ** int(math.log2(offered))]) if offered >= FEWEST_UNREAD else []
    # No more than costs a fifteenth of an epoch to look at.
    watched = sorted(validation)[: max(FEWEST_WATCHED, len(points) // 5)]
    return TrainingSet(
        synthetic=any(manifest.images[image].synthetic for image in (*points, *pool)),
        points=points,
        validation={image: labels.labels[image].points for image in watched},
        unread=pool,
    )
