"""Draw validation patients, and list what is learnt from and what is held out."""

from collections import Counter

from corvet.labels.consensus import Labels
from corvet.labels.gate import Verdict
from corvet.stages.outputs import WAITING, write_metrics
from corvet.study.cases import HeldOut, TrainingSet, learnable_images, training_set, unread_images
from corvet.study.folder import Study
from corvet.study.manifest import Manifest
from corvet.study.splitting import Splits, extend, held_out


def run(study: Study) -> str:
    manifest, labels = Manifest.load(study.manifest), Labels.load(study.labels)
    splits, training, held = Splits.load(study.splits), TrainingSet(), HeldOut()
    if going := Verdict.load(study.verdict).open:
        share = study.params.split.validation_share
        splits = extend(splits, manifest, labels, study.protocol, share=share)
        held = held_out(splits, manifest, labels)
        unread = unread_images(manifest, labels) if study.params.train.self_training else []
        training = training_set(
            [i for i in learnable_images(manifest, labels) if splits.of(i, manifest) == "train"],
            manifest,
            labels,
            unread=[i for i in unread if splits.of(i, manifest) == "train"],
            validation=[c.image for c in held.cases if c.split == "val" and not c.label.disputed],
        )
    splits.save(study.splits, indent=None)
    training.save(study.training, indent=None)
    held.save(study.held_out, indent=None)
    counts = Counter[str](train=len(training.points))
    counts.update(sorted(case.split for case in held.cases))
    write_metrics(study, "split", {"skipped": not going, **counts, "linked": held.linked})
    return ", ".join(f"{count} {name}" for name, count in counts.items()) if going else WAITING
