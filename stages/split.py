"""Draw validation patients, and list what is learnt from and what is held out."""

from collections import Counter
from dataclasses import replace

from corvet.audit.verdict import Verdict
from corvet.domain.cases import HeldOut, TrainingSet
from corvet.domain.cohort import Cohort
from corvet.domain.protocol import Kind
from corvet.domain.summary import summarise
from corvet.domain.validation import extend_splits
from corvet.reports.data import write_data_report
from corvet.stages.outputs import WAITING, write_metrics
from corvet.status.counts import study_counts
from corvet.study.folder import Study
from corvet.study.records import load_cohort
from corvet.study.safekeeping import keeping
from corvet.study.starter_use import starter_films
from corvet.util.memory import expect_many_objects


def run(study: Study) -> str:
    expect_many_objects()
    cohort, held = load_cohort(study), HeldOut()
    going = [kind for kind, verdict in Verdict.load(study.verdict).kinds.items() if verdict.open]
    if going:
        share = study.params.split.validation_share
        learnt = cohort.same_dogs_as(hashes=starter_films(study, going))
        splits = extend_splits(cohort, study.protocol, share=share, learnt=learnt)
        cohort = replace(cohort, splits=splits)
        held = cohort.held_out(going, learnt=learnt)
    placed = {case.image for cases in held.cases.values() for case in cases}
    for kind, path in study.training.items():
        training = _training_set(study, cohort, held, kind) if kind in going else TrainingSet()
        training.save(path, indent=None)
        placed.update(training.labels)
    with keeping(study, study.splits):
        cohort.splits.save(study.splits, indent=None)
    held.save(study.held_out, indent=None)
    summary = summarise(cohort)
    summary.save(study.summary)
    write_data_report(study.data_page, summary)
    study_counts(study)  # so that the first `status` after `dvc repro` is quick too
    counts = Counter[str](train=0)
    counts.update(sorted(map(cohort.split_of, placed)))
    write_metrics(study, "split", {"skipped": not going, **counts, "linked": held.linked})
    return ", ".join(f"{count} {name}" for name, count in counts.items()) if going else WAITING


def _training_set(study: Study, cohort: Cohort, held: HeldOut, kind: Kind) -> TrainingSet:
    def in_train(images: list[str]) -> list[str]:
        return [image for image in images if cohort.split_of(image) == "train"]

    unread = in_train(cohort.unread(kind)) if study.params.recipe(kind).self_training else []
    watched = [c.image for c in held.cases[kind] if c.split == "val" and not c.label.disputed]
    taught = in_train(cohort.learnable(kind))
    return cohort.training_set(kind, taught, unread=unread, validation=watched)
