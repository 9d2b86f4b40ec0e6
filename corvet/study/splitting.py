"""Divide the labelled patients who are not set aside into training and validation."""

from corvet.documents import Record
from corvet.labels.consensus import Labels
from corvet.protocol.model import Protocol
from corvet.stats.splits import draw_validation
from corvet.study.cases import Case, HeldOut, learnable_images
from corvet.study.manifest import Manifest, Split


class Splits(Record):
    """Where each image has been placed. Entries are only ever added."""

    images: dict[str, Split] = {}

    def of(self, image: str, manifest: Manifest) -> Split:
        return self.images.get(image, manifest.images[image].split)


def extend(
    earlier: Splits, manifest: Manifest, labels: Labels, protocol: Protocol, *, share: float
) -> Splits:
    patients = manifest.patients()
    usable = [
        image
        for image in learnable_images(manifest, labels)
        if manifest.images[image].split == "train"
    ]
    strata = {manifest.images[image].patient: _stratum(labels, image, protocol) for image in usable}
    validates = {}
    for patient in strata:
        if placed := {earlier.images[one] for one in patients[patient] if one in earlier.images}:
            validates[patient] = "train" not in placed
    if not any(entry.split == "val" for entry in manifest.images.values()):
        validates |= dict.fromkeys(draw_validation(strata, validates, share=share), True)
    new: dict[str, Split] = {
        image: "val" if validates.get(patient) else "train"
        for patient in strata
        for image in patients[patient]
        if manifest.images[image].split == "train"
    }
    return Splits(images=dict(sorted((new | earlier.images).items())))


def linked_patients(splits: Splits, manifest: Manifest) -> set[str]:
    """Patients found, after they were placed, to have images in more than one split."""
    return {
        patient
        for patient, images in manifest.patients().items()
        if len({splits.of(image, manifest) for image in images}) > 1
    }


def held_out(splits: Splits, manifest: Manifest, labels: Labels) -> HeldOut:
    linked = linked_patients(splits, manifest)
    cases = [
        Case(image=image, patient=manifest.images[image].patient, split=split, label=label)
        for image, label in labels.labels.items()
        if (split := splits.of(image, manifest)) != "train"
    ]
    kept = [case for case in cases if case.patient not in linked]
    synthetic = any(manifest.images[case.image].synthetic for case in kept)
    return HeldOut(synthetic=synthetic, cases=kept, linked=len(cases) - len(kept))


def _stratum(labels: Labels, image: str, protocol: Protocol) -> int:
    classes = protocol.main.classes
    return int(classes.number(labels.labels[image].indices[protocol.main_index])) if classes else 0
