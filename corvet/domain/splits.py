"""Divide the labelled patients who are not set aside into training and validation."""

from collections.abc import Set

from corvet.domain.cases import Case, EchoCase, HeldOut, learnable_images
from corvet.domain.echo import Findings
from corvet.domain.label import Labels
from corvet.domain.manifest import Manifest, Split
from corvet.domain.protocol import Kind, Protocol
from corvet.stats.draws import draw_validation
from corvet.util.documents import Record


class Splits(Record):
    """Where each image has been placed. Entries are only ever added."""

    images: dict[str, Split] = {}

    def of(self, image: str, manifest: Manifest) -> Split:
        return self.images.get(image, manifest.images[image].split)


def extend(
    earlier: Splits,
    manifest: Manifest,
    labels: Labels,
    protocol: Protocol,
    *,
    share: float,
    learnt: Set[str] = frozenset(),
) -> Splits:
    """`learnt` are the patients whom the starter has learnt from. They cannot validate."""
    patients = manifest.patients()
    usable = [
        image
        for kind in protocol.kinds
        for image in learnable_images(manifest, labels.of(kind))
        if manifest.images[image].split == "train"
    ]
    strata = {manifest.images[image].patient: _stratum(labels, image, protocol) for image in usable}
    validates = {}
    for patient in strata:
        if placed := {earlier.images[one] for one in patients[patient] if one in earlier.images}:
            validates[patient] = "train" not in placed
    if not any(entry.split == "val" for entry in manifest.images.values()):
        free = {patient: stratum for patient, stratum in strata.items() if patient not in learnt}
        earlier_draw = {patient: drawn for patient, drawn in validates.items() if patient in free}
        # Readers leave a good pre-label as it is, which would make the model's error look small.
        assisted = {
            manifest.images[image].patient
            for image in usable
            if not all(label.blind_reads for label in labels.on(image))
        }
        drawn = draw_validation(free, earlier_draw, share=share, preferred=free.keys() - assisted)
        validates |= dict.fromkeys(drawn, True)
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


def held_out(
    splits: Splits,
    manifest: Manifest,
    labels: Labels,
    echo: Findings,
    kinds: list[Kind],
    *,
    learnt: Set[str] = frozenset(),
) -> HeldOut:
    linked, entries = linked_patients(splits, manifest), manifest.images
    known = {*echo.images, *(image for kind in kinds for image in labels.of(kind))} & entries.keys()
    unseen = {one: split for one in sorted(known) if (split := splits.of(one, manifest)) != "train"}
    apart = {one: split for one, split in unseen.items() if entries[one].patient not in linked}
    kept = {one: split for one, split in apart.items() if entries[one].patient not in learnt}
    cases = {
        kind: [
            Case(
                image=image,
                patient=entries[image].patient,
                split=kept[image],
                label=label,
                site=entries[image].site,
                traits=entries[image].traits,
            )
            for image, label in labels.of(kind).items()
            if image in kept
        ]
        for kind in kinds
    }
    echoed = [
        EchoCase(
            image=image,
            patient=entries[image].patient,
            split=kept[image],
            site=entries[image].site,
            finding=finding,
            readers={
                n: v for a in labels.on(image) if not a.disputed for n, v in a.indices.items()
            },
        )
        for image, finding in echo.images.items()
        if image in kept
    ]
    synthetic = any(entries[image].synthetic for image in kept)
    return HeldOut(
        synthetic=synthetic,
        cases=cases,
        echo=echoed,
        linked=len(unseen) - len(apart),
        starter_learnt=len(apart) - len(kept),
    )


def _stratum(labels: Labels, image: str, protocol: Protocol) -> int:
    """Films with outlines are strata of their own, so that validation gets its share of them."""
    name, index = next(
        (n, one) for n, one in protocol.indices.items() if image in labels.of(one.kind)
    )
    value = labels.of(index.kind)[image].indices[name]
    return 2 * int(index.classes.number(value) if index.classes else 0) + (image in labels.regions)
