"""Draw validation patients, and list what is learnt from and what is held out."""

from collections import Counter

from corvet.audit.verdict import Verdict
from corvet.domain.cases import HeldOut, TrainingSet, learnable_images, training_set, unread_images
from corvet.domain.echo import Findings
from corvet.domain.label import Labels
from corvet.domain.manifest import Manifest
from corvet.domain.splits import Splits, extend, held_out
from corvet.domain.summary import census
from corvet.reports.data import write_data_report
from corvet.stages.outputs import WAITING, write_metrics
from corvet.status.counts import tally
from corvet.study.folder import Study
from corvet.study.starter_use import starter_films
from corvet.util.memory import expect_many_objects


def run(study: Study) -> str:
    expect_many_objects()
    manifest, labels = Manifest.load(study.manifest), Labels.load(study.labels)
    splits, held, echo = Splits.load(study.splits), HeldOut(), Findings.load(study.echo)
    going = [kind for kind, verdict in Verdict.load(study.verdict).kinds.items() if verdict.open]
    if going:
        share = study.params.split.validation_share
        learnt = manifest.patients_shown_in(starter_films(study, going))
        splits = extend(splits, manifest, labels, study.protocol, share=share, learnt=learnt)
        held = held_out(splits, manifest, labels, echo, going, learnt=learnt)
    placed = set()
    for kind, path in study.training.items():
        own, training = labels.of(kind), TrainingSet()
        if kind in going:
            unread = unread_images(manifest.without(labels.rejected), own)
            unread *= bool(study.params.recipe(kind).self_training)
            cases = held.cases[kind]
            training = training_set(
                [i for i in learnable_images(manifest, own) if splits.of(i, manifest) == "train"],
                manifest,
                own,
                unread=[i for i in unread if splits.of(i, manifest) == "train"],
                validation=[c.image for c in cases if c.split == "val" and not c.label.disputed],
            )
            placed |= {*training.labels, *(case.image for case in cases)}
        training.save(path, indent=None)
    splits.save(study.splits, indent=None)
    held.save(study.held_out, indent=None)
    (counted := census(manifest, splits, labels, echo)).save(study.census)
    write_data_report(study.data_page, counted)
    tally(study)  # so that the first `status` after `dvc repro` is quick too
    counts = Counter[str](train=0)
    counts.update(sorted(splits.of(image, manifest) for image in placed))
    write_metrics(study, "split", {"skipped": not going, **counts, "linked": held.linked})
    return ", ".join(f"{count} {name}" for name, count in counts.items()) if going else WAITING
