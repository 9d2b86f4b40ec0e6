"""Add new reads and form each image's consensus label."""

from corvet.labels.consensus import consensus
from corvet.stages.outputs import write_metrics
from corvet.study.audit import excluded_readers
from corvet.study.folder import Study
from corvet.study.manifest import Manifest
from corvet.study.reviews import import_reads


def run(study: Study) -> str:
    reads, problems = import_reads(study, Manifest.load(study.manifest))
    excluded = excluded_readers(study, reads)
    labels = consensus((read for read in reads if read.reader not in excluded), study.protocol)
    labels.save(study.labels, indent=None)
    figures = {
        "reads": len(reads),
        "labelled": len(labels.labels),
        "disputed": sum(label.disputed for label in labels.labels.values()),
        "refused": sum(problem.refused for problem in problems),
    }
    write_metrics(study, "labels", figures)
    hint = "; `corvet status` says why" * bool(figures["refused"])
    return ", ".join(f"{count} {name}" for name, count in figures.items()) + hint
