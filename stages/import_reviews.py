"""Add new reads and echocardiography, and form each image's consensus label."""

from corvet.audit.of_study import excluded_readers
from corvet.domain.manifest import Manifest
from corvet.ingest.echo import import_echo
from corvet.labelling.consensus import consensus
from corvet.labelling.importing import import_reads
from corvet.labelling.miscounts import miscounted_spans, note_miscounts
from corvet.stages.outputs import write_metrics
from corvet.study.folder import Study
from corvet.util.memory import expect_many_objects


def run(study: Study) -> str:
    expect_many_objects()
    manifest = Manifest.load(study.manifest)
    reads, problems = import_reads(study, manifest)
    findings, echo_problems = import_echo(study, manifest)
    excluded = excluded_readers(study, reads)
    included = [read for read in reads if read.reader not in excluded]
    labels = consensus(included, study.protocol, miscounted_spans(study, included))
    labels.save(study.labels, indent=None)
    note_miscounts(study, labels)
    figures = {
        "reads": len(reads),
        "labelled": len(labels.images),
        "disputed": labels.disputed,
        "echo": len(findings.images),
        "refused": sum(problem.refused for problem in problems + echo_problems),
    }
    write_metrics(study, "labels", figures)
    hint = "; `corvet status` says why" * bool(figures["refused"] or labels.miscounted)
    return ", ".join(f"{count} {name}" for name, count in figures.items()) + hint
