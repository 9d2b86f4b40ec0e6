"""Add new reads and echocardiography, and form each image's consensus label."""

from corvet.audit.of_study import excluded_readers
from corvet.domain.cohort import Cohort
from corvet.domain.manifest import Manifest
from corvet.domain.read import Reads
from corvet.ingest.echo import import_echo, save_findings
from corvet.labelling.consensus import consensus
from corvet.labelling.importing import import_reads
from corvet.labelling.label_notes import label_notes
from corvet.labelling.miscounts import miscounted_spans
from corvet.stages.outputs import SEE_STATUS, write_metrics
from corvet.study.film_vault import FilmVault
from corvet.study.folder import Study
from corvet.study.safekeeping import keeping
from corvet.study.store import open_store
from corvet.util.memory import expect_many_objects


def run(study: Study) -> str:
    expect_many_objects()
    FilmVault(study).share_with_cache()  # DVC has just cached the films that ingest stored.
    manifest = Manifest.load(study.manifest)
    with open_store(study) as store:
        reads, problems = import_reads(study, store, manifest)
        excluded = excluded_readers(study, reads)
        used = [r for r in reads if r.reader not in excluded and r.image in manifest.images]
        spans = miscounted_spans(study, store, used)
        labels = consensus(used, study.protocol, spans, blind_only=manifest.unseen)
        cohort = Cohort(manifest, labels)
        findings, echo_problems = import_echo(study, store, cohort)
        problems += echo_problems + label_notes(store, cohort, used, study.protocol)
        store.replace_problems("import_reviews", problems)
    with keeping(study, study.reads, study.echo):
        Reads(reads=reads).save(study.reads, indent=None)
        echo = save_findings(study, cohort, findings)
    labels.save(study.labels, indent=None)
    figures = {
        "reads": len(reads),
        "labelled": len(labels.images),
        "disputed": labels.disputed,
        "echo": len(echo.images),
        "refused": sum(problem.refused for problem in problems),
    }
    write_metrics(study, "labels", figures)
    summary = ", ".join(f"{count} {name}" for name, count in figures.items())
    return summary + SEE_STATUS if figures["refused"] or labels.miscounted else summary
